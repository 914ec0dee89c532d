package dev.freshet.auditor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SlotBalancerTest {
  private static final int SLOTS = 16_384;
  private static final long MB = 1_000_000;

  private final long[] bytes = new long[SLOTS];

  @Test
  void nineSlotsOfNearlyEqualSizeAreSharedInThrees() {
    Arrays.fill(bytes, 0, 9, 2 * MB);
    bytes[2] += 1_600;

    assertThat(moves(3))
        .extracting(move -> move.slots() + " to " + move.to())
        .containsExactly("[0-2] to 1", "[3-5] to 2");
  }

  @Test
  void aSlotThatWouldOnlyMoveTheImbalanceStays() {
    bytes[0] = 100 * MB;

    assertThat(moves(3)).isEmpty();
  }

  @Test
  void shardsNearTheMeanAreLeftAlone() {
    Arrays.setAll(bytes, slot -> slot < SLOTS / 2 ? 10_900 : 9_100);

    assertThat(moves(2)).isEmpty();
  }

  @Test
  void onlyShortRunsOfEmptySlotsGoAlong() {
    IntStream.of(10, 20, 3_000, 4_000, 5_000, 6_000).forEach(slot -> bytes[slot] = 5 * MB);

    assertThat(moves(2))
        .extracting(move -> move.slots().toString())
        .containsExactly("[10-20, 3000-3000]");
  }

  @Test
  void anyMovesAreValidAndEvenOutTheShardsAsFarAsTheSlotsAllow() {
    for (int seed = 0; seed < 300; seed++) {
      Random random = new Random(seed);
      int shards = 2 + random.nextInt(5);
      int span = 1 + random.nextInt(SLOTS);
      int full = 1 + random.nextInt(random.nextBoolean() ? 30 : 3_000);
      long spread = random.nextBoolean() ? 1_000 : 8 * MB;
      Arrays.fill(bytes, 0);
      random.ints(full, 0, span).forEach(slot -> bytes[slot] = 2 * MB + random.nextLong(spread));
      long[] weights = new long[shards];
      IntStream.range(0, SLOTS).forEach(slot -> weights[owner(slot, shards)] += bytes[slot]);
      long mean = Arrays.stream(weights).sum() / shards;
      long tolerated = Math.max(MB, mean / 10);
      BitSet moved = new BitSet();

      for (SlotBalancer.SlotMove move : moves(shards)) {
        int from = Integer.parseInt(move.from());
        int to = Integer.parseInt(move.to());
        long carried = 0;
        for (var range : move.slots()) {
          assertThat(Math.min(bytes[range.first()], bytes[range.last()])).isPositive();
          for (int slot = range.first(); slot <= range.last(); slot++) {
            assertThat(owner(slot, shards) == from && !moved.get(slot))
                .as("seed %d", seed)
                .isTrue();
            moved.set(slot);
            carried += bytes[slot];
          }
        }
        assertThat(move.bytes()).isEqualTo(carried).isLessThan(weights[from] - weights[to]);
        weights[from] -= carried;
        weights[to] += carried;
        assertThat(weights[to]).as("seed %d", seed).isLessThanOrEqualTo(mean + tolerated);
      }

      if (Arrays.stream(bytes).max().orElseThrow() <= tolerated / shards) {
        assertThat(Arrays.stream(weights).max().orElseThrow())
            .as("seed %d", seed)
            .isLessThanOrEqualTo(mean + tolerated);
      }
    }
  }

  private List<SlotBalancer.SlotMove> moves(int shards) {
    List<InspectionReport.SlotMemory> slots = new ArrayList<>();
    for (int slot = 0; slot < SLOTS; slot++) {
      slots.add(
          new InspectionReport.SlotMemory(slot, "" + owner(slot, shards), 1, bytes[slot], null));
    }
    return SlotBalancer.moves(IntStream.range(0, shards).mapToObj(String::valueOf).toList(), slots);
  }

  private static int owner(int slot, int shards) {
    return slot * shards / SLOTS;
  }
}
