package dev.freshet.core.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.Time;
import dev.freshet.core.settings.Deployment;
import dev.freshet.simulation.RedisServer;
import dev.freshet.simulation.World;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Real shards and links, over the simulation's wires. */
public final class SimulatedShards implements Dialer {
  private final World world;
  private final RedisServer server;

  private SimulatedShards(World world, RedisServer server) {
    this.world = world;
    this.server = server;
  }

  public static Shards of(Deployment deployment, World world, RedisServer server, Time time) {
    return new Shards(deployment.name(), new SimulatedShards(world, server), time);
  }

  @Override
  public CompletableFuture<Line> connect(Shard shard) {
    return server
        .connect()
        .thenApply(connection -> new Line(connection, work -> world.in(Duration.ZERO, work)));
  }

  @Override
  public CompletableFuture<SlotMap> discover(List<Shard> known) {
    return completedFuture(SlotMap.single("simulated", 1));
  }

  @Override
  public void close() {}
}
