package dev.freshet.faults;

import dev.freshet.sandbox.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Faults of one shard, and of the way to it. */
final class RedisFaults {
  private static final int SLOTS_MOVED = 60;

  /** Less than the bound, so that readers still trust their marks when the old data comes back. */
  private static final Duration LOST = Duration.ofSeconds(1);

  private RedisFaults() {}

  static List<Fault> all(ReplicatedRedis.Layout layout) {
    Stream<Fault> always =
        Stream.of(
            new Fault(
                "redis-failover",
                Set.of(Fault.Part.REDIS),
                (environment, random) -> failOver(environment.redis, any(environment, random))),
            onAShard("redis-old-dump", (fleet, shard) -> restartFromOldDump(shard.primary())),
            onAShard("redis-flushall", (fleet, shard) -> shard.primary().call("FLUSHALL")),
            onAShard("redis-evicting", (fleet, shard) -> fill(shard.primary(), "allkeys-random")),
            onAShard("redis-full", (fleet, shard) -> fill(shard.primary(), "noeviction")),
            onAShard(
                "redis-frozen",
                (fleet, shard) ->
                    Waits.whileFrozen(
                        List.of(shard.primary().process()), () -> Waits.rest(Waits.HOLD))));
    Stream<Fault> inACluster =
        Stream.of(
            Fault.passing(
                "redis-resharding",
                Fault.Part.REDIS,
                (environment, random) -> reshard(environment.redis, random)),
            onAShard(
                "redis-cut", (fleet, shard) -> NetworkFaults.cut(fleet.proxyOf(shard.primary()))),
            onAShard(
                "redis-slow", (fleet, shard) -> NetworkFaults.slow(fleet.proxyOf(shard.primary()))),
            onAShard(
                "redis-half-open",
                (fleet, shard) -> {
                  fleet.proxyOf(shard.primary()).silence();
                  shard.replica().call("CLIENT", "KILL", "TYPE", "master");
                }));
    return (layout == ReplicatedRedis.Layout.CLUSTER ? Stream.concat(always, inACluster) : always)
        .toList();
  }

  private static Fault onAShard(
      String name, BiConsumer<ReplicatedRedis, ReplicatedRedis.Pair> strike) {
    return Fault.passing(
        name,
        Fault.Part.REDIS,
        (environment, random) -> strike.accept(environment.redis, any(environment, random)));
  }

  private static ReplicatedRedis.Pair any(FaultEnvironment environment, Random random) {
    return environment.redis.settled(random.nextInt(environment.redis.shards()));
  }

  /** The replica never gets the last deletes that the primary acknowledged. */
  private static Runnable failOver(ReplicatedRedis fleet, ReplicatedRedis.Pair shard) {
    Waits.whileFrozen(
        List.of(shard.replica().process()),
        () -> {
          shard.primary().call("CLIENT", "KILL", "TYPE", "replica");
          Waits.rest(LOST);
          shard.primary().process().kill();
        });
    fleet.promote(shard.replica());
    return () -> fleet.rejoin(shard);
  }

  private static void restartFromOldDump(RedisServer primary) {
    primary.call("SAVE");
    Waits.rest(Waits.HOLD);
    primary.process().kill();
    primary.start();
  }

  /** At this limit, every write is refused or evicts. */
  private static void fill(RedisServer primary, String policy) {
    long used =
        Long.parseLong(
            primary.call("INFO", "memory").replaceFirst("(?s).*?used_memory:(\\d+).*", "$1"));
    primary.call("CONFIG", "SET", "maxmemory-policy", policy, "maxmemory", "" + used * 3 / 4);
    Waits.rest(Waits.HOLD);
    primary.call("CONFIG", "SET", "maxmemory-policy", "noeviction", "maxmemory", "0");
  }

  /**
   * A node gives its lowest slots, and a later shard has none lower, so the same ones come back.
   */
  private static void reshard(ReplicatedRedis fleet, Random random) {
    int first = random.nextInt(fleet.shards() - 1);
    RedisServer from = fleet.settled(first).primary();
    RedisServer to = fleet.settled(first + 1).primary();
    from.moveSlots(SLOTS_MOVED, to);
    Waits.rest(ItemTable.BOUND);
    to.moveSlots(SLOTS_MOVED, from);
  }
}
