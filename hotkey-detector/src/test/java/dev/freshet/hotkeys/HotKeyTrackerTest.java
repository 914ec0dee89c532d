package dev.freshet.hotkeys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.key.EntryName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class HotKeyTrackerTest {
  private static final EntryName KEY = key(0);

  private final HotKeyTracker tracker = new HotKeyTracker(name -> Optional.of(1_000));
  private long now = 1_800_000_000_000L;

  @Test
  void aKeyThatIsHotInNoSingleClientIsFoundWithinThreeReports() {
    assertThat(play(44, 25, 2)).isEmpty();
    assertThat(play(44, 25, 1)).containsExactly(entry(KEY, 1_100L));
  }

  @Test
  void noKeyUnderHalfTheThresholdIsListedHoweverItBursts() {
    Random random = new Random(1);
    Deque<Integer> lastFour = new ArrayDeque<>(List.of(0, 0, 0, 0));
    for (int i = 0; i < 10_000; i++) {
      int room = 499 - lastFour.stream().mapToInt(Integer::intValue).sum();
      int reads = random.nextBoolean() ? room : random.nextInt(room + 1);
      lastFour.removeFirst();
      lastFour.addLast(reads);

      assertThat(play(1, 5 * reads, 1)).isEmpty();
    }
  }

  @Test
  void aHotKeyStaysAboveHalfTheThresholdAndCoolsBelowIt() {
    assertThat(play(1, 995, 50)).isEmpty();
    assertThat(play(1, 1_000, 3)).containsKey(KEY);
    assertThat(play(1, 500, 500)).containsExactly(entry(KEY, 500L));
    assertThat(play(1, 490, 25)).containsKey(KEY);
    assertThat(play(1, 490, 12)).isEmpty();
  }

  @Test
  void aKeyCoolsWhenTrafficStopsAltogether() {
    assertThat(play(1, 5_000, 5)).containsKey(KEY);
    assertThat(play(0, 0, 37)).isEmpty();
  }

  @Test
  void aBacklogOfReportsIsNoSpike() {
    for (long to = now - 60_000; to <= now; to += 200) {
      tracker.add(new KeyCounts(to - 200, to, Map.of(KEY, 90L)), now);
    }
    tracker.add(new KeyCounts(now - 10_000, now, Map.of(KEY, 4_000L)), now);

    assertThat(tracker.hotKeys(now)).isEmpty();
  }

  @Test
  void reportsThatDifferentClocksHaveDatedStillAddUp() {
    for (int i = 0; i < 10; i++) {
      now += 200;
      for (long to : List.of(now - 250, now, now + 250)) {
        tracker.add(new KeyCounts(to - 200, to, Map.of(KEY, 70L)), now);
      }
    }

    assertThat(tracker.hotKeys(now)).containsExactly(entry(KEY, 1_050L));
  }

  @Test
  void onlyTheBusiestAreListed() {
    for (int id = 0; id < 1_000; id++) {
      tracker.add(new KeyCounts(now - 200, now, Map.of(key(id), 5_000L - id)), now);
    }

    assertThat(tracker.hotKeys(now).keySet())
        .containsExactlyElementsOf(
            IntStream.range(0, HotKeyTracker.MAX_LISTED_KEYS)
                .mapToObj(HotKeyTrackerTest::key)
                .toList());
  }

  /** Lets each client report a rate for some periods, and returns the list after them. */
  private Map<EntryName, Long> play(int clients, int rateEach, int periods) {
    for (int period = 0; period < periods; period++) {
      now += 200;
      for (int client = 0; client < clients; client++) {
        tracker.add(new KeyCounts(now - 200, now, Map.of(KEY, rateEach / 5L)), now);
      }
      tracker.expire(now);
    }
    return tracker.hotKeys(now);
  }

  private static EntryName key(int id) {
    return new EntryName("c:hash:" + id);
  }
}
