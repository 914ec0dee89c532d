package dev.freshet.core.filter;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.ShopSettings;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The blocks of a Bloom filter, on a real Redis. */
class FilterIT {
  private static final Fingerprint CACHE = new Fingerprint("a:AAAAAAAA+");
  private static final long GENERATION = 7;
  private static final double RATE = 0.01;

  @AutoClose private static final Sandbox sandbox = new Sandbox();
  private static final RedisServer redis = sandbox.redis();

  @AutoClose private final ShardRouter shards = ShopSettings.on(redis, Duration.ofSeconds(20));
  private final BloomFilter filter =
      new BloomFilter(shards.connectionFor(new byte[1]).join(), CACHE);

  @BeforeEach
  void emptyRedis() {
    redis.call("CONFIG", "SET", "maxmemory", "0");
    redis.call("FLUSHALL");
  }

  @Test
  void itKnowsWhatWasScannedOrAddedAndEvenWhenFullDeniesNearlyAllElse() {
    List<BloomBlock> blocks = begin(1_000);
    filter.add(names(16_000, 16_100)).join();
    assertThat(seal(blocks, names(0, 16_000))).containsOnly(true);
    filter.add(names(16_100, 24_000)).join();

    assertThat(denied(names(0, 24_000), GENERATION)).isZero();
    assertThat(denied(names(100_000, 120_000), GENERATION)).isBetween(19_800L, 19_999L);
  }

  @Test
  void blocksThatAreMissingUnsealedOrOfAnotherGenerationDenyNothing() {
    assertThat(denied(names(0, 100), GENERATION)).isZero();
    List<BloomBlock> blocks = begin(0);
    assertThat(denied(names(0, 100), GENERATION)).isZero();
    assertThat(filter.renewAndCheck(GENERATION, RATE).join()).isFalse();

    seal(blocks, List.of());

    assertThat(denied(names(0, 100), GENERATION)).isEqualTo(100);
    assertThat(denied(names(0, 100), GENERATION + 1)).isZero();
    assertThat(filter.renewAndCheck(GENERATION + 1, RATE).join()).isFalse();
  }

  @Test
  void aBlockThatWasEvictedOrBegunAgainDuringTheScanIsNotSealed() {
    List<BloomBlock> evicted = begin(0);
    redis.call("FLUSHALL");
    filter.add(names(0, 100)).join();
    assertThat(seal(evicted, List.of())).containsOnly(false);
    assertThat(redis.call("DBSIZE")).isEqualTo("0");

    List<BloomBlock> overtaken = begin(0);
    filter.add(names(0, 100)).join();
    begin(0);
    assertThat(seal(overtaken, List.of())).containsOnly(false);
  }

  @Test
  void theBlocksInUseServeAndLearnDuringARebuild() {
    seal(begin(0), List.of());
    List<BloomBlock> larger = begin(1_000);
    filter.add(names(0, 100)).join();
    assertThat(denied(names(0, 200), GENERATION)).isEqualTo(100);

    seal(larger, List.of());

    assertThat(denied(names(0, 100), GENERATION)).isZero();
  }

  @Test
  void itWantsARebuildOnceNewKeysHaveFilledItOrTheRateHasChanged() {
    seal(begin(0), List.of());
    IntStream.range(0, 10).forEach(again -> filter.add(names(0, 1_000)).join());
    assertThat(filter.renewAndCheck(GENERATION, RATE).join()).isTrue();
    assertThat(filter.renewAndCheck(GENERATION, RATE / 10).join()).isFalse();

    filter.add(names(1_000, 5_000)).join();

    assertThat(filter.renewAndCheck(GENERATION, RATE).join()).isFalse();
  }

  @Test
  void keysAreAddedWhileRedisIsFull() {
    seal(begin(0), List.of());
    redis.call("CONFIG", "SET", "maxmemory", "1");

    filter.add(names(0, 100)).join();

    assertThat(denied(names(0, 200), GENERATION)).isEqualTo(100);
  }

  @Test
  void aBlockOfVersion1StillOpensAndOneOfALaterVersionIsDroppedAtAChange() {
    EntryName known = names(42, 43).get(0);
    assertThat(BloomPosition.of(known)).isEqualTo(new BloomPosition(8, 105_391_044, 916_009_466));
    String key = "shop::filter:a:AAAAAAAA+:8";
    redis.call("SETRANGE", key, "10", "00000000000000070123456789abcdef");
    redis.call("BITFIELD", key, "SET", "u8", "0", "1", "SET", "u8", "8", "2");
    redis.call("BITFIELD", key, "SET", "u32", "16", "64", "SET", "i32", "48", "5");
    redis.call("SETBIT", key, "" + (42 * 8 + 4), "1");
    assertThat(filter.isAbsent(known, GENERATION).join()).isTrue();
    redis.call("SETBIT", key, "" + (42 * 8 + 63), "1");
    assertThat(filter.isAbsent(known, GENERATION).join()).isFalse();

    redis.call("BITFIELD", key, "SET", "u8", "0", "2");
    filter.add(List.of(known)).join();

    assertThat(redis.call("DBSIZE")).isEqualTo("0");
  }

  private List<BloomBlock> begin(int keysPerBlock) {
    List<BloomBlock> blocks = new ArrayList<>();
    for (int index = 0; index < BloomPosition.BLOCKS; index++) {
      blocks.add(new BloomBlock(keysPerBlock, RATE, GENERATION));
      filter.begin(index, blocks.get(index)).join();
    }
    return blocks;
  }

  private List<Boolean> seal(List<BloomBlock> blocks, List<EntryName> scanned) {
    scanned.stream().map(BloomPosition::of).forEach(probe -> blocks.get(probe.block()).add(probe));
    return IntStream.range(0, BloomPosition.BLOCKS)
        .mapToObj(index -> filter.seal(index, blocks.get(index)).join())
        .toList();
  }

  private long denied(List<EntryName> names, long generation) {
    List<CompletableFuture<Boolean>> answers =
        names.stream().map(name -> filter.isAbsent(name, generation)).toList();
    return answers.stream().filter(CompletableFuture::join).count();
  }

  private static List<EntryName> names(int from, int to) {
    return IntStream.range(from, to).mapToObj(id -> EntryName.of(CACHE, List.of("" + id))).toList();
  }
}
