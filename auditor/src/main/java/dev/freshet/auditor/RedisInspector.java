package dev.freshet.auditor;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.RateLimiter;
import dev.freshet.core.Exceptions;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletionException;

/**
 * Inspects all of Redis for {@code freshet inspect}, including other programs' keys. It never reads
 * a value.
 */
public final class RedisInspector {
  private static final int MAX_SHOWN = 10;

  private RedisInspector() {}

  /** Scans one shard after another, at no more than {@code keysPerSecond}. */
  public static InspectionReport inspect(ShardRouter redis, int keysPerSecond) {
    RateLimiter rate = RateLimiter.create(keysPerSecond);
    List<KeySizeScanner> scanners = new ArrayList<>();
    List<InspectionReport.ShardMemory> shards = new ArrayList<>();
    List<InspectionReport.SlowCommand> slow = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    List<Shard> all = redis.map().join().shards();
    for (Shard shard : all) {
      try {
        ShardConnection connection = redis.connectionTo(shard).join();
        // Read the slow log first, so that the scan's own commands are not in it.
        slow.addAll(RedisServerStats.slowCommands(connection));
        KeySizeScanner scanner = KeySizeScanner.scan(connection, rate);
        shards.add(scanner.shardMemory(RedisServerStats.memory(connection)));
        scanners.add(scanner);
      } catch (CompletionException e) {
        problems.add("The shard " + shard + " fails: " + Exceptions.describe(e));
      }
    }
    List<InspectionReport.BigKey> bigKeys =
        scanners.stream()
            .flatMap(scanner -> scanner.bigKeys().stream())
            .collect(
                Comparators.greatest(
                    MAX_SHOWN, Comparator.comparingLong(InspectionReport.BigKey::bytes)));
    List<InspectionReport.SlotMemory> slots =
        scanners.stream().flatMap(scanner -> scanner.slots().stream()).toList();
    problems.addAll(InspectionAdvice.onBigKeys(bigKeys));
    problems.addAll(InspectionAdvice.onCrowdedSlots(slots));
    List<String> advice = new ArrayList<>(InspectionAdvice.onSettings(shards));
    if (shards.size() == all.size()) {
      SlotBalancer.moves(Lists.transform(shards, InspectionReport.ShardMemory::address), slots)
          .forEach(move -> advice.add(InspectionAdvice.on(move)));
    }
    List<InspectionReport.SlotMemory> fullest =
        slots.stream()
            .filter(slot -> slot.keys() > 0)
            .collect(
                Comparators.greatest(
                    MAX_SHOWN,
                    Comparator.comparingLong(InspectionReport.SlotMemory::bytes)
                        .thenComparingLong(InspectionReport.SlotMemory::keys)));
    return new InspectionReport(shards, bigKeys, fullest, slow, problems, advice);
  }
}
