package dev.freshet.simulation;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulRedisConnection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** One Redis server, with a replica that holds the data as of the last {@link #synchronize}. */
public final class SimulatedRedisServer {
  @SuppressWarnings("StaticAssignmentOfThrowable") // It is a reply, and nobody reads its stack.
  static final RuntimeException NO_SCRIPT =
      new IllegalStateException("NOSCRIPT No matching script");

  private final SimulatedWorld world;
  private final LuaInterpreter lua;
  private final List<SimulatedConnection> connections = new ArrayList<>();
  private final Set<String> scripts = new HashSet<>();
  private final SetMultimap<String, SimulatedConnection> tracked = LinkedHashMultimap.create();
  private final Set<SimulatedConnection> tracking = new HashSet<>();
  private SimulatedKeyspace data;
  private SimulatedKeyspace replica;
  private long downUntil;

  SimulatedRedisServer(SimulatedWorld world, LuaInterpreter lua) {
    this.world = world;
    this.lua = lua;
    this.data =
        new SimulatedKeyspace(
            world.clock(0), key -> tracked.removeAll(key).forEach(client -> client.push(key)));
    this.replica = data.copy();
  }

  public CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connect() {
    CompletableFuture<StatefulRedisConnection<byte[], byte[]>> connected =
        new CompletableFuture<>();
    world.schedule(
        world.randomDelay(),
        () -> {
          if (world.nanos() < downUntil) {
            connected.completeExceptionally(new RedisConnectionException("refused"));
          } else {
            SimulatedConnection client = new SimulatedConnection(world, this);
            connections.add(client);
            connected.complete(client.connection());
          }
        });
    return connected;
  }

  void synchronize() {
    replica = data.copy();
  }

  void failOver(Duration downtime) {
    connections.forEach(SimulatedConnection::cut);
    connections.clear();
    scripts.clear();
    data = replica.copy();
    downUntil = world.nanos() + downtime.toNanos();
  }

  void onRandomConnection(Consumer<SimulatedConnection> fault) {
    if (!connections.isEmpty()) {
      fault.accept(
          connections.get(
              connections.size() - 1 - world.randomInt(Math.min(6, connections.size()))));
    }
  }

  Object call(String... words) {
    return data.run(List.of(words));
  }

  Object serve(SimulatedConnection client, List<String> words) {
    String command = words.get(0);
    switch (command) {
      case "CLIENT" -> {
        tracking.add(client);
        return "OK";
      }
      case "EVAL", "EVALSHA" -> {
        String sha = command.equals("EVAL") ? lua.load(words.get(1)) : words.get(1);
        if (command.equals("EVAL")) {
          scripts.add(sha);
        }
        return scripts.contains(sha)
            ? lua.run(data, sha, words.subList(2, words.size()))
            : NO_SCRIPT;
      }
      default -> {
        Object reply = data.run(words);
        if (tracking.contains(client) && (command.equals("GET") || command.equals("MGET"))) {
          words.stream().skip(1).forEach(key -> tracked.put(key, client));
        }
        return reply;
      }
    }
  }
}
