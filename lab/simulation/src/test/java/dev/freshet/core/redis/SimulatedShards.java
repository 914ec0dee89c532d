package dev.freshet.core.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.TimeSource;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.simulation.SimulatedRedisServer;
import dev.freshet.simulation.SimulatedWorld;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Connects a real {@link ShardRouter} to the {@link SimulatedRedisServer}. */
public final class SimulatedShards implements RedisConnector {
  private final SimulatedWorld world;
  private final SimulatedRedisServer server;

  private SimulatedShards(SimulatedWorld world, SimulatedRedisServer server) {
    this.world = world;
    this.server = server;
  }

  public static ShardRouter of(
      DeploymentSettings deployment,
      SimulatedWorld world,
      SimulatedRedisServer server,
      TimeSource time) {
    return new ShardRouter(deployment.name(), new SimulatedShards(world, server), time);
  }

  @Override
  public CompletableFuture<RedisChannel> connect(Shard shard) {
    return server
        .connect()
        .thenApply(
            connection ->
                new RedisChannel(connection, work -> world.schedule(Duration.ZERO, work)));
  }

  @Override
  public CompletableFuture<SlotMap> discover(List<Shard> known) {
    return completedFuture(SlotMap.single("simulated", 1));
  }

  @Override
  public void close() {}
}
