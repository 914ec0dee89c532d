package dev.freshet.faults;

import dev.freshet.sandbox.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Faults of one Redis shard, and of the network path to it. */
final class RedisFaults {
  private static final int SLOTS_MOVED = 60;

  /**
   * How much of the primary's writes a failover loses. It is less than the bound, so that readers
   * still trust their marks when the old data comes back.
   */
  private static final Duration LOST_WRITES_WINDOW = Duration.ofSeconds(1);

  private RedisFaults() {}

  static List<Fault> all(ReplicatedRedis.Layout layout) {
    Stream<Fault> always =
        Stream.of(
            new Fault(
                "redis-failover",
                Set.of(Fault.Part.REDIS),
                (environment, random) ->
                    failOver(environment.redis, randomShard(environment, random))),
            onAShard("redis-old-dump", (redis, shard) -> restartFromOldDump(shard.primary())),
            onAShard("redis-flushall", (redis, shard) -> shard.primary().call("FLUSHALL")),
            onAShard(
                "redis-evicting",
                (redis, shard) -> exhaustMemory(shard.primary(), "allkeys-random")),
            onAShard("redis-full", (redis, shard) -> exhaustMemory(shard.primary(), "noeviction")),
            onAShard(
                "redis-frozen",
                (redis, shard) ->
                    Waits.whileFrozen(
                        List.of(shard.primary().process()),
                        () -> Waits.sleep(Waits.FAULT_DURATION))));
    Stream<Fault> inACluster =
        Stream.of(
            Fault.withoutRepair(
                "redis-resharding",
                Fault.Part.REDIS,
                (environment, random) -> reshard(environment.redis, random)),
            onAShard(
                "redis-cut", (redis, shard) -> NetworkFaults.cut(redis.proxyOf(shard.primary()))),
            onAShard(
                "redis-slow", (redis, shard) -> NetworkFaults.slow(redis.proxyOf(shard.primary()))),
            onAShard(
                "redis-half-open",
                (redis, shard) -> {
                  redis.proxyOf(shard.primary()).silence();
                  shard.replica().call("CLIENT", "KILL", "TYPE", "master");
                }));
    return (layout == ReplicatedRedis.Layout.CLUSTER ? Stream.concat(always, inACluster) : always)
        .toList();
  }

  private static Fault onAShard(
      String name, BiConsumer<ReplicatedRedis, ReplicatedRedis.ShardNodes> injection) {
    return Fault.withoutRepair(
        name,
        Fault.Part.REDIS,
        (environment, random) ->
            injection.accept(environment.redis, randomShard(environment, random)));
  }

  private static ReplicatedRedis.ShardNodes randomShard(
      FaultEnvironment environment, Random random) {
    return environment.redis.awaitSettled(random.nextInt(environment.redis.shards()));
  }

  /** Fails over to a replica that has missed the last deletes that the primary acknowledged. */
  private static Runnable failOver(ReplicatedRedis redis, ReplicatedRedis.ShardNodes shard) {
    Waits.whileFrozen(
        List.of(shard.replica().process()),
        () -> {
          shard.primary().call("CLIENT", "KILL", "TYPE", "replica");
          Waits.sleep(LOST_WRITES_WINDOW);
          shard.primary().process().kill();
        });
    redis.promote(shard.replica());
    return () -> redis.rejoin(shard);
  }

  private static void restartFromOldDump(RedisServer primary) {
    primary.call("SAVE");
    Waits.sleep(Waits.FAULT_DURATION);
    primary.process().kill();
    primary.start();
  }

  /**
   * Lowers {@code maxmemory} below the memory in use for a while, so that every write is refused or
   * evicts keys.
   */
  private static void exhaustMemory(RedisServer primary, String policy) {
    long used =
        Long.parseLong(
            primary.call("INFO", "memory").replaceFirst("(?s).*?used_memory:(\\d+).*", "$1"));
    primary.call("CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", "" + used * 3 / 4);
    Waits.sleep(Waits.FAULT_DURATION);
    primary.call("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "0");
  }

  /**
   * Moves slots to the next shard and back. A node gives away its lowest slots, and the next shard
   * has none that are lower, so the same slots come back.
   */
  private static void reshard(ReplicatedRedis redis, Random random) {
    int first = random.nextInt(redis.shards() - 1);
    RedisServer from = redis.awaitSettled(first).primary();
    RedisServer to = redis.awaitSettled(first + 1).primary();
    from.moveSlots(SLOTS_MOVED, to);
    Waits.sleep(ItemTable.BOUND);
    to.moveSlots(SLOTS_MOVED, from);
  }
}
