package dev.freshet.core.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.TimeSource;
import dev.freshet.simulation.SimulatedRedisServer;
import dev.freshet.simulation.SimulatedWorld;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Connects real {@link ShardRouter}s to {@link SimulatedRedisServer}s. Several servers form a
 * cluster, whose slots never move. A shard's port is the index of its server.
 */
public final class SimulatedShards implements RedisConnector {
  private static final String HOST = "simulated";

  private final String deployment;
  private final SimulatedWorld world;
  private final List<SimulatedRedisServer> servers;
  private final SlotMap map;
  private long leases;

  public SimulatedShards(
      String deployment, SimulatedWorld world, List<SimulatedRedisServer> servers) {
    this.deployment = deployment;
    this.world = world;
    this.servers = servers;
    this.map = mapOf(servers.size());
  }

  /** Returns the slot map of this many servers. */
  public static SlotMap mapOf(int servers) {
    return servers == 1
        ? SlotMap.single(HOST, 0)
        : SlotMap.parse(
            IntStream.range(0, servers)
                .<Object>mapToObj(
                    i ->
                        List.of(
                            SlotHash.SLOT_COUNT * i / servers,
                            SlotHash.SLOT_COUNT * (i + 1) / servers - 1,
                            List.of(HOST, i)))
                .toList(),
            HOST);
  }

  /** Returns the router of one more process. */
  public ShardRouter newRouter(TimeSource time) {
    return new ShardRouter(deployment, this, time);
  }

  public String markKey(SimulatedRedisServer server) {
    return new String(map.shards().get(servers.indexOf(server)).markKey(deployment), UTF_8);
  }

  public SimulatedRedisServer serverOf(byte[] key) {
    return servers.get(map.shardOf(key).port());
  }

  @Override
  public CompletableFuture<RedisChannel> connect(Shard shard) {
    return servers
        .get(shard.port())
        .connect()
        .thenApply(
            connection ->
                new RedisChannel(connection, work -> world.schedule(Duration.ZERO, work)));
  }

  @Override
  public CompletableFuture<SlotMap> discover(List<Shard> known) {
    return completedFuture(map);
  }

  @Override
  public String newLeaseToken() {
    return HexFormat.of().toHexDigits(++leases);
  }

  @Override
  public void close() {}
}
