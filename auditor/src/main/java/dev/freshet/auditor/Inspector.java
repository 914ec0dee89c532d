package dev.freshet.auditor;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.RateLimiter;
import dev.freshet.core.Failures;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.Shards;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletionException;

/** Looks at all of Redis, other programs' keys too, and reads no value. */
public final class Inspector {
  private static final int MOST_SHOWN = 10;

  private Inspector() {}

  /** Scans one shard after another, at so many keys a second. */
  public static Inspection inspect(Shards redis, int keysPerSecond) {
    RateLimiter rate = RateLimiter.create(keysPerSecond);
    List<Weighing> weighings = new ArrayList<>();
    List<Inspection.ShardUse> shards = new ArrayList<>();
    List<Inspection.SlowCommand> slow = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    List<Shard> all = redis.map().join().shards();
    for (Shard shard : all) {
      try {
        Link link = redis.link(shard).join();
        // First, so that the scan's own commands are not among the slow ones.
        slow.addAll(Vitals.slowCommands(link));
        Weighing weighing = Weighing.of(link, rate);
        shards.add(weighing.use(Vitals.memory(link)));
        weighings.add(weighing);
      } catch (CompletionException e) {
        problems.add("The shard " + shard + " fails: " + Failures.describe(e));
      }
    }
    List<Inspection.BigKey> bigKeys =
        weighings.stream()
            .flatMap(weighing -> weighing.bigKeys().stream())
            .collect(
                Comparators.greatest(
                    MOST_SHOWN, Comparator.comparingLong(Inspection.BigKey::bytes)));
    List<Inspection.SlotUse> slots =
        weighings.stream().flatMap(weighing -> weighing.slots().stream()).toList();
    problems.addAll(Advice.onBigKeys(bigKeys));
    problems.addAll(Advice.onPileUps(slots));
    List<String> advice = new ArrayList<>(Advice.onSettings(shards));
    if (shards.size() == all.size()) {
      Balance.moves(Lists.transform(shards, Inspection.ShardUse::address), slots)
          .forEach(move -> advice.add(Advice.on(move)));
    }
    List<Inspection.SlotUse> fullest =
        slots.stream()
            .filter(slot -> slot.keys() > 0)
            .collect(
                Comparators.greatest(
                    MOST_SHOWN,
                    Comparator.comparingLong(Inspection.SlotUse::bytes)
                        .thenComparingLong(Inspection.SlotUse::keys)));
    return new Inspection(shards, bigKeys, fullest, slow, problems, advice);
  }
}
