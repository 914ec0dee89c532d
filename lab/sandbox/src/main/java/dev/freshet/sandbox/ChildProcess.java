package dev.freshet.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * A child process that is killed when this JVM ends, however it ends. Its output goes to a log
 * file.
 */
public final class ChildProcess {
  /**
   * A shell script that starts a background watcher and then {@code exec}s the command. The watcher
   * reads standard input, which is a pipe from this JVM. The pipe closes when this JVM ends, even
   * by {@code kill -9}, and the watcher then sends the fatal signal to the command.
   */
  private static final String WATCHDOG_SCRIPT =
      "exec 3<&0; (read -r _ <&3; kill -s \"$0\" $$; kill -s CONT $$) >/dev/null 2>&1 &"
          + " exec \"$@\" </dev/null 3<&-";

  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

  private final String name;
  private final String fatalSignal;
  private final Process process;
  private final Path log;

  private ChildProcess(String name, String fatalSignal, Process process, Path log) {
    this.name = name;
    this.fatalSignal = fatalSignal;
    this.process = process;
    this.log = log;
  }

  static ChildProcess start(String name, String fatalSignal, List<String> command, Path folder) {
    List<String> watched = new ArrayList<>(List.of("sh", "-c", WATCHDOG_SCRIPT, fatalSignal));
    watched.addAll(command);
    Path log = folder.resolve("output.log");
    ProcessBuilder builder =
        new ProcessBuilder(watched)
            .directory(requireNonNull(folder.getParent()).toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    try {
      return new ChildProcess(name, fatalSignal, builder.start(), log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the id of the process. */
  public long pid() {
    return process.pid();
  }

  /** Returns all that the process has printed. */
  public String output() {
    try {
      return new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Waits until the condition holds, and fails with the output if the process ends first. */
  public void awaitUntil(BooleanSupplier condition) {
    long deadline = System.nanoTime() + WAIT_TIMEOUT.toNanos();
    while (!condition.getAsBoolean()) {
      if (endsWithin(Duration.ofMillis(20)) || System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(name + " did not become ready:\n" + output());
      }
    }
  }

  /** Waits for the end of the process, and returns its exit status. */
  public int awaitExit() {
    if (!endsWithin(WAIT_TIMEOUT)) {
      throw new IllegalStateException(name + " did not end:\n" + output());
    }
    return process.exitValue();
  }

  /** Asks the process to end, and waits until it has. */
  public void stop() {
    signal("TERM");
    awaitExit();
  }

  /** Ends the process without letting it save anything. */
  public void kill() {
    signal(fatalSignal);
    signal("CONT");
    awaitExit();
  }

  /** Sends a signal, such as {@code STOP} or {@code CONT}, unless the process has ended. */
  public void signal(String signal) {
    if (process.isAlive()) {
      try {
        new ProcessBuilder("sh", "-c", "kill -s " + signal + " " + process.pid())
            .start()
            .onExit()
            .join();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /**
   * Waits for the process to exit with status 0, and returns its output. There is no timeout,
   * because loading a large dump can take any time.
   */
  public String awaitSuccess() {
    if (process.onExit().join().exitValue() != 0) {
      throw new IllegalStateException(name + " failed:\n" + output());
    }
    return output();
  }

  private boolean endsWithin(Duration time) {
    try {
      return process.waitFor(time.toMillis(), MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting for " + name, e);
    }
  }
}
