package dev.freshet.core.filter;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.groupingBy;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.Fingerprint;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One cache's Bloom filter on one shard, for the keys whose entries lie there.
 *
 * <p>A block is begun empty, beside the one in use. From then on the invalidator sets each changed
 * key's bits in both, before the mark passes the change. Only then is the table scanned, and the
 * block sealed with what the scan found. So a key was either visible to the scan or invalidated
 * after the beginning, and a sealed block knows every key that its shard's mark vouches for. Bits
 * are never cleared, so replaying does no harm. A block that is missing or of another generation
 * says nothing.
 */
public final class BloomFilter {
  /** A warmer renews it, so only blocks that nobody wants any more expire. */
  private static final Duration LIFE = Duration.ofDays(1);

  private static final int MOST_KEYS_PER_CALL = 500;

  private static final LuaScript ASK = LuaScript.load(BloomFilter.class, "ask.lua");
  private static final LuaScript ADD = LuaScript.load(BloomFilter.class, "add.lua");
  private static final LuaScript BEGIN = LuaScript.load(BloomFilter.class, "begin.lua");
  private static final LuaScript SEAL = LuaScript.load(BloomFilter.class, "seal.lua");
  private static final LuaScript TEND = LuaScript.load(BloomFilter.class, "tend.lua");

  private final ShardConnection link;
  private final Fingerprint cache;

  /** Sends nothing. */
  public BloomFilter(ShardConnection link, Fingerprint cache) {
    this.link = link;
    this.cache = cache;
  }

  /** Whether there was no such key at the time of a mark that this link has read. */
  public CompletableFuture<Boolean> denies(EntryName name, long generation) {
    BloomPosition probe = BloomPosition.of(name);
    return ASK.runMerged(link, sealed(probe.block()), hex(generation), probe.first(), probe.step());
  }

  /** Notes that these keys may exist. */
  public CompletableFuture<Void> add(List<EntryName> names) {
    List<CompletableFuture<?>> replies = new ArrayList<>();
    names.stream()
        .map(BloomPosition::of)
        .collect(groupingBy(BloomPosition::block))
        .forEach(
            (block, probes) -> {
              for (int from = 0; from < probes.size(); from += MOST_KEYS_PER_CALL) {
                Object[] numbers =
                    probes
                        .subList(from, Math.min(probes.size(), from + MOST_KEYS_PER_CALL))
                        .stream()
                        .flatMap(probe -> Stream.of(probe.first(), probe.step()))
                        .toArray();
                replies.add(ADD.run(link, ScriptOutputType.BOOLEAN, both(block), numbers));
              }
            });
    return CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new));
  }

  /** Makes a block collect changes. The scan for it must not start until this has ended. */
  public CompletableFuture<Boolean> begin(int index, BloomBlock block) {
    return BEGIN.run(
        link,
        ScriptOutputType.BOOLEAN,
        begun(index),
        block.header(),
        block.length(),
        LIFE.toMillis());
  }

  /** Puts a block into use; false if it was lost or begun again meanwhile. */
  public CompletableFuture<Boolean> seal(int index, BloomBlock block) {
    return SEAL.run(
        link,
        ScriptOutputType.BOOLEAN,
        both(index),
        block.header(),
        block.findings(),
        LIFE.toMillis());
  }

  /** Keeps the blocks from expiring, and returns whether all are in use and have room. */
  public CompletableFuture<Boolean> tend(long generation, double falsePositives) {
    int hashes = BloomBlock.hashesFor(falsePositives);
    return IntStream.range(0, BloomPosition.BLOCKS)
        .mapToObj(
            block -> TEND.runMerged(link, sealed(block), hex(generation), hashes, LIFE.toMillis()))
        .reduce(completedFuture(true), (all, next) -> all.thenCombine(next, Boolean::logicalAnd));
  }

  private byte[] sealed(int block) {
    return link.ownKey("filter:" + cache + ":" + block);
  }

  private byte[] begun(int block) {
    return link.ownKey("filter:" + cache + ":" + block + ":next");
  }

  private List<byte[]> both(int block) {
    return List.of(sealed(block), begun(block));
  }

  private static String hex(long generation) {
    return HexFormat.of().toHexDigits(generation);
  }
}
