package dev.freshet.sandbox;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A Redis server that saves only when told to, and starts again from what it saved. */
public final class Redis {
  private final Sandbox sandbox;
  private final Path data;
  private final boolean clustered;
  private final int port = Ports.next();
  private final int busPort = Ports.next();
  private Child server;

  private Redis(Sandbox sandbox, boolean clustered) {
    this.sandbox = sandbox;
    this.data = sandbox.newFolder("redis-data");
    this.clustered = clustered;
    this.server = launch();
  }

  static Redis create(Sandbox sandbox, boolean clustered) {
    return new Redis(sandbox, clustered);
  }

  /** Returns the port for clients. */
  public int port() {
    return port;
  }

  /** Returns the URI for clients. */
  public String uri() {
    return "redis://127.0.0.1:" + port;
  }

  /** Runs one command through redis-cli, and returns what that prints. */
  public String call(String... words) {
    List<String> command =
        new ArrayList<>(List.of(Program.REDIS.path("redis-cli"), "-p", "" + port));
    command.addAll(List.of(words));
    return sandbox.start("redis-cli", "KILL", command).awaitSuccess().strip();
  }

  /** Returns the running server, to send it signals. */
  public Child process() {
    return server;
  }

  /** Starts again on the same port, from the last {@code SAVE} if there was one. */
  public void start() {
    server = launch();
  }

  int busPort() {
    return busPort;
  }

  private Child launch() {
    List<String> command =
        new ArrayList<>(
            List.of(
                Program.REDIS.path("redis-server"),
                "--bind",
                "127.0.0.1",
                "--port",
                "" + port,
                "--dir",
                data.toString(),
                "--save",
                "",
                "--repl-diskless-sync-delay",
                "0"));
    if (clustered) {
      command.addAll(
          List.of(
              "--cluster-enabled",
              "yes",
              "--cluster-port",
              "" + busPort,
              "--cluster-require-full-coverage",
              "no"));
    }
    Child started = sandbox.start("redis", "KILL", command);
    started.awaitUntil(() -> Ports.accepts(port) && call("PING").equals("PONG"));
    return started;
  }
}
