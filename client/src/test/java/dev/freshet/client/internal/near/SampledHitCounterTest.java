package dev.freshet.client.internal.near;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SampledHitCounterTest {
  private static final int PLENTY = 2_000;

  @Test
  void fewNearHitsAreCountedExactlyAndManyFairly() {
    SampledHitCounter hits = new SampledHitCounter() {};

    assertThat(count(hits, 30)).isEqualTo(30);
    assertThat(IntStream.range(0, 1_000).map(period -> count(hits, 1_000)).sum())
        .isBetween(950_000, 1_050_000);
    assertThat(IntStream.range(0, 1_000).map(period -> count(hits, 10_000)).sum())
        .as("a rough count")
        .isBetween(9_000_000, 11_000_000);
  }

  @Test
  void nearHitsOfLongAgoAreNotReportedAsNew() {
    SampledHitCounter hits = new SampledHitCounter() {};
    count(hits, 100_000);
    IntStream.range(0, 100_000).forEach(hits::countHit);

    assertThat(hits.takeHits(1_000, PLENTY)).isZero();
    assertThat(count(hits, 3)).isEqualTo(3);
  }

  private static int count(SampledHitCounter hits, int times) {
    IntStream.range(0, times).forEach(hits::countHit);
    return hits.takeHits(100, PLENTY);
  }
}
