package dev.freshet.auditor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.RateLimiter;
import dev.freshet.core.redis.KeyScanner;
import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.cluster.SlotHash;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Counts and weighs one shard's keys, in memory that does not grow with their number. */
final class KeySizeScanner {
  private static final int MOST_KEYS_PER_STEP = 200;
  private static final int MOST_BIG_KEYS = 10;
  private static final Pattern TAG = Pattern.compile("[^{]*+\\{([^}]++)}");

  private final ShardConnection link;
  private final PriorityQueue<KeySize> heaviest =
      new PriorityQueue<>(Comparator.comparingLong(key -> key.bytes));
  private final Map<Integer, SizeTotal> piles = new HashMap<>();
  private List<InspectionReport.BigKey> bigKeys = List.of();
  private boolean weighs = true;
  private long keys;
  private long bytes;

  private static final class KeySize {
    final byte[] key;
    final long bytes;

    KeySize(byte[] key, long bytes) {
      this.key = key;
      this.bytes = bytes;
    }
  }

  /** One slot's keys. Its tag is found by the majority vote of Boyer and Moore. */
  private static final class SizeTotal {
    long keys;
    long bytes;
    @Nullable String tag;
    long lead;

    void add(@Nullable String ownTag, long ownBytes) {
      keys++;
      bytes += ownBytes;
      tag = lead == 0 ? ownTag : tag;
      lead += Objects.equals(tag, ownTag) ? 1 : -1;
    }
  }

  private KeySizeScanner(ShardConnection link) {
    this.link = link;
  }

  static KeySizeScanner of(ShardConnection link, RateLimiter rate) {
    KeySizeScanner weighing = new KeySizeScanner(link);
    int step = Ints.constrainToRange((int) rate.getRate() / 10, 1, MOST_KEYS_PER_STEP);
    for (KeyScanner scan = new KeyScanner(link, "*", step); scan.hasNext(); rate.acquire(step)) {
      weighing.weigh(scan.next());
    }
    weighing.bigKeys = weighing.heaviest.stream().map(weighing::describe).toList();
    return weighing;
  }

  InspectionReport.ShardMemory use(Map<String, String> settings) {
    return new InspectionReport.ShardMemory(
        link.shard().toString(), keys, weighs ? bytes : null, settings);
  }

  List<InspectionReport.BigKey> bigKeys() {
    return bigKeys;
  }

  /** Returns every slot that the shard owns, in order. */
  List<InspectionReport.SlotMemory> slots() {
    return link.shard().slots().stream()
        .flatMap(range -> IntStream.rangeClosed(range.first(), range.last()).boxed())
        .map(
            slot -> {
              SizeTotal pile = piles.getOrDefault(slot, new SizeTotal());
              // The vote names a candidate even if there is no majority; so great a lead proves
              // one.
              String tag = 2 * pile.lead > pile.keys ? pile.tag : null;
              return new InspectionReport.SlotMemory(
                  slot, link.shard().toString(), pile.keys, pile.bytes, tag);
            })
        .toList();
  }

  private void weigh(List<byte[]> page) {
    List<CompletableFuture<Long>> weights = page.stream().map(this::weightOf).toList();
    for (int i = 0; i < page.size(); i++) {
      byte[] key = page.get(i);
      long weight = weights.get(i).join();
      weighs &= weight >= 0;
      keys++;
      bytes += weight;
      if (link.shard().isClustered()) {
        piles
            .computeIfAbsent(SlotHash.getSlot(key), slot -> new SizeTotal())
            .add(tagOf(key), Math.max(0, weight));
      }
      if (weight > 0) {
        heaviest.add(new KeySize(key, weight));
      }
      if (heaviest.size() > MOST_BIG_KEYS) {
        heaviest.remove();
      }
    }
  }

  /** The result is 0 for a key that has gone or moved, and negative if the server will not tell. */
  private CompletableFuture<Long> weightOf(byte[] key) {
    if (!weighs) {
      return completedFuture(-1L);
    }
    return link.call(redis -> redis.memoryUsage(key))
        .thenApply(weight -> requireNonNullElse(weight, 0L))
        .exceptionallyCompose(
            failure ->
                RedisErrors.isError(failure)
                    ? completedFuture(RedisErrors.isRefusal(failure) ? -1L : 0L)
                    : failedFuture(failure));
  }

  private InspectionReport.BigKey describe(KeySize weighed) {
    String type =
        link.call(redis -> redis.type(weighed.key)).exceptionally(failure -> "key").join();
    return new InspectionReport.BigKey(
        TerminalText.of(new String(weighed.key, UTF_8)),
        type,
        weighed.bytes,
        link.shard().toString());
  }

  private static @Nullable String tagOf(byte[] key) {
    Matcher tag = TAG.matcher(new String(key, UTF_8));
    return tag.lookingAt() ? TerminalText.of(tag.group(1)) : null;
  }
}
