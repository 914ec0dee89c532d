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

/**
 * Counts one shard's keys and measures their sizes, for {@link RedisInspector}. The scanner's own
 * memory does not grow with the number of keys.
 */
final class KeySizeScanner {
  private static final int MAX_KEYS_PER_STEP = 200;
  private static final int MAX_BIG_KEYS = 10;
  private static final Pattern TAG = Pattern.compile("[^{]*+\\{([^}]++)}");

  private final ShardConnection connection;
  private final PriorityQueue<KeySize> largestKeys =
      new PriorityQueue<>(Comparator.comparingLong(key -> key.bytes));
  private final Map<Integer, SizeTotal> slotTotals = new HashMap<>();
  private List<InspectionReport.BigKey> bigKeys = List.of();
  private boolean sizesAvailable = true;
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

  /** The totals of one slot's keys. The Boyer-Moore majority vote finds their usual hash tag. */
  private static final class SizeTotal {
    long keys;
    long bytes;
    @Nullable String tag;
    long lead;

    void add(@Nullable String keyTag, long keyBytes) {
      keys++;
      bytes += keyBytes;
      tag = lead == 0 ? keyTag : tag;
      lead += Objects.equals(tag, keyTag) ? 1 : -1;
    }
  }

  private KeySizeScanner(ShardConnection connection) {
    this.connection = connection;
  }

  static KeySizeScanner scan(ShardConnection shardConnection, RateLimiter rate) {
    KeySizeScanner scanner = new KeySizeScanner(shardConnection);
    int step = Ints.constrainToRange((int) rate.getRate() / 10, 1, MAX_KEYS_PER_STEP);
    for (KeyScanner scan = new KeyScanner(shardConnection, "*", step);
        scan.hasNext();
        rate.acquire(step)) {
      scanner.measure(scan.next());
    }
    scanner.bigKeys = scanner.largestKeys.stream().map(scanner::describe).toList();
    return scanner;
  }

  InspectionReport.ShardMemory shardMemory(Map<String, String> settings) {
    return new InspectionReport.ShardMemory(
        connection.shard().toString(), keys, sizesAvailable ? bytes : null, settings);
  }

  List<InspectionReport.BigKey> bigKeys() {
    return bigKeys;
  }

  /** Returns every slot that the shard owns, in order. */
  List<InspectionReport.SlotMemory> slots() {
    return connection.shard().slots().stream()
        .flatMap(range -> IntStream.rangeClosed(range.first(), range.last()).boxed())
        .map(
            slot -> {
              SizeTotal total = slotTotals.getOrDefault(slot, new SizeTotal());
              // The vote names a candidate even if no tag has a majority. A lead of more than half
              // of the keys proves a majority.
              String tag = 2 * total.lead > total.keys ? total.tag : null;
              return new InspectionReport.SlotMemory(
                  slot, connection.shard().toString(), total.keys, total.bytes, tag);
            })
        .toList();
  }

  private void measure(List<byte[]> page) {
    List<CompletableFuture<Long>> sizes = page.stream().map(this::sizeOf).toList();
    for (int i = 0; i < page.size(); i++) {
      byte[] key = page.get(i);
      long size = sizes.get(i).join();
      sizesAvailable &= size >= 0;
      keys++;
      bytes += size;
      if (connection.shard().isClustered()) {
        slotTotals
            .computeIfAbsent(SlotHash.getSlot(key), slot -> new SizeTotal())
            .add(tagOf(key), Math.max(0, size));
      }
      if (size > 0) {
        largestKeys.add(new KeySize(key, size));
      }
      if (largestKeys.size() > MAX_BIG_KEYS) {
        largestKeys.remove();
      }
    }
  }

  /**
   * Returns the key's size in bytes: 0 if the key has gone or moved, and negative if the server
   * refuses MEMORY USAGE.
   */
  private CompletableFuture<Long> sizeOf(byte[] key) {
    if (!sizesAvailable) {
      return completedFuture(-1L);
    }
    return connection
        .call(redis -> redis.memoryUsage(key))
        .thenApply(size -> requireNonNullElse(size, 0L))
        .exceptionallyCompose(
            failure ->
                RedisErrors.isError(failure)
                    ? completedFuture(RedisErrors.isRefusal(failure) ? -1L : 0L)
                    : failedFuture(failure));
  }

  private InspectionReport.BigKey describe(KeySize keySize) {
    String type =
        connection.call(redis -> redis.type(keySize.key)).exceptionally(failure -> "key").join();
    return new InspectionReport.BigKey(
        TerminalText.of(new String(keySize.key, UTF_8)),
        type,
        keySize.bytes,
        connection.shard().toString());
  }

  private static @Nullable String tagOf(byte[] key) {
    Matcher tag = TAG.matcher(new String(key, UTF_8));
    return tag.lookingAt() ? TerminalText.of(tag.group(1)) : null;
  }
}
