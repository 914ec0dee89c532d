package dev.freshet.hotkeys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.within;

import dev.freshet.core.key.EntryName;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;

class RankingTest {
  private static final long NOW = 1_800_000_000_000L;
  private static final long HALF_LIFE = DecayingScore.HALF_LIFE.toMillis();

  @Test
  void version1OfAScoreOpens() {
    byte[] stored = HexFormat.of().parseHex("014024000000000000");

    assertThat(DecayingScore.decode(stored).reads(HALF_LIFE)).isEqualTo(512);
    assertThat(DecayingScore.decode(stored).encode()).isEqualTo(stored);
    stored[0] = 2;
    assertThat(DecayingScore.decode(stored).reads(NOW)).isZero();
  }

  @Test
  void readsAddUpAndCountHalfAfterEachHalfLife() {
    DecayingScore score = DecayingScore.NONE.plus(800, NOW).plus(100, NOW + HALF_LIFE);

    assertThat(score.reads(NOW + 2 * HALF_LIFE)).isCloseTo(250, within(0.01));
  }

  @Test
  void todaysKeyOvertakesYesterdaysAndAFadedOneIsDropped() {
    EntryName today = new EntryName("c:hash:today");
    EntryName yesterday = new EntryName("c:hash:yesterday");
    Map<EntryName, DecayingScore> scores =
        Map.of(
            today,
            DecayingScore.NONE.plus(100, NOW),
            yesterday,
            DecayingScore.NONE.plus(800, NOW - 4 * HALF_LIFE),
            new EntryName("removed:hash:1"),
            DecayingScore.NONE.plus(800, NOW - 20 * HALF_LIFE));

    assertThat(TopKeySelector.updateAndSelect(new HashMap<>(scores), Map.of(), NOW).values())
        .singleElement()
        .satisfies(
            leaders ->
                assertThat(leaders).containsExactly(entry(today, 100L), entry(yesterday, 50L)));
  }

  @Test
  void aBusyNewcomerEntersAFullRankingAndRises() {
    Map<EntryName, DecayingScore> scores = new HashMap<>();
    IntStream.range(0, TopKeySelector.MAX_KEYS_PER_CACHE)
        .forEach(
            id ->
                scores.put(
                    new EntryName("c:hash:" + id), DecayingScore.NONE.plus(3_000 + id, NOW)));
    EntryName newcomer = new EntryName("c:hash:new");

    Map<EntryName, Long> leaders = Map.of();
    for (int round = 0; round < 6; round++) {
      leaders =
          TopKeySelector.updateAndSelect(scores, Map.of(newcomer, 2_000L), NOW)
              .get(newcomer.fingerprint());
      scores.keySet().retainAll(leaders.keySet());
    }

    assertThat(leaders).hasSize(TopKeySelector.MAX_KEYS_PER_CACHE);
    assertThat(leaders.keySet()).first().isEqualTo(newcomer);
  }

  @Test
  void longKeysGetFewerPlaces() {
    Map<EntryName, Long> reads = new HashMap<>();
    IntStream.range(1_000, 3_000)
        .forEach(id -> reads.put(new EntryName("c:hash:" + id + "x".repeat(989)), (long) id));

    assertThat(TopKeySelector.updateAndSelect(new HashMap<>(), reads, NOW).values())
        .singleElement(InstanceOfAssertFactories.MAP)
        .hasSize(800);
  }
}
