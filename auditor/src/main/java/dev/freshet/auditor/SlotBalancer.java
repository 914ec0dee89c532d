package dev.freshet.auditor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.Maps;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.freshet.core.redis.Shard;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the slots whose moves would even out the shards' memory. */
final class SlotBalancer {
  /** A shard this close to the mean is left alone, since each move costs two flushes. */
  private static final double TOLERANCE = 0.1;

  private static final long LEAST_WORTH_MOVING = 1_000_000;

  /** So many empty slots between two that move go with them, which keeps the ranges few. */
  private static final int LONGEST_EMPTY_GAP = 32;

  /** Slots for one shard to give to another, as ascending closed ranges. */
  record SlotMove(String from, String to, List<Shard.SlotRange> slots, long bytes) {}

  private SlotBalancer() {}

  /**
   * Each move lightens a shard that is too heavy, narrows its gap to the lightest one, and leaves
   * the receiver no more than tolerably above the mean. So no slot is moved twice.
   *
   * @param slots those of each shard in ascending order
   */
  static List<SlotMove> moves(List<String> shards, List<InspectionReport.SlotMemory> slots) {
    Map<String, Long> weights = new LinkedHashMap<>(Maps.toMap(shards, shard -> 0L));
    slots.forEach(slot -> weights.merge(slot.shard(), slot.bytes(), Long::sum));
    long mean =
        weights.values().stream().mapToLong(Long::longValue).sum() / Math.max(1, shards.size());
    long tolerated = Math.max(LEAST_WORTH_MOVING, (long) (mean * TOLERANCE));
    List<SlotMove> moves = new ArrayList<>();
    for (String from : shards) {
      List<InspectionReport.SlotMemory> own =
          slots.stream()
              .filter(slot -> slot.shard().equals(from) && slot.bytes() > 0)
              .collect(toCollection(ArrayList::new));
      BitSet empty = new BitSet();
      slots.stream()
          .filter(slot -> slot.shard().equals(from) && slot.bytes() == 0)
          .forEach(slot -> empty.set(slot.slot()));
      while (requireNonNull(weights.get(from)) - mean > tolerated) {
        Map.Entry<String, Long> lightest =
            Collections.min(weights.entrySet(), Map.Entry.comparingByValue());
        long wanted =
            Math.min(requireNonNull(weights.get(from)) - mean, mean - lightest.getValue());
        List<InspectionReport.SlotMemory> picked = pick(own, wanted, tolerated);
        long bytes = picked.stream().mapToLong(InspectionReport.SlotMemory::bytes).sum();
        if (bytes <= wanted / 2) {
          // The weight lies in a few slots, and no slot can be split.
          break;
        }
        own.removeAll(Set.copyOf(picked));
        moves.add(new SlotMove(from, lightest.getKey(), ranges(picked, empty), bytes));
        weights.merge(lightest.getKey(), bytes, Long::sum);
        weights.merge(from, -bytes, Long::sum);
      }
    }
    return moves;
  }

  /**
   * Takes the lowest slots whose sum is near the wanted bytes. A slot may take the sum past them,
   * if that brings it nearer and the excess is tolerated: among slots of nearly equal size, the
   * last one that is needed is as likely to be a little too large as a little too small.
   */
  private static List<InspectionReport.SlotMemory> pick(
      List<InspectionReport.SlotMemory> slots, long wanted, long tolerated) {
    List<InspectionReport.SlotMemory> picked = new ArrayList<>();
    long left = wanted;
    for (InspectionReport.SlotMemory slot : slots) {
      long excess = slot.bytes() - left;
      if (excess < left && excess <= tolerated) {
        picked.add(slot);
        left -= slot.bytes();
      } else if (left <= tolerated && left < wanted / 2) {
        // Near enough. Going on would gather scattered slots that hold next to nothing.
        break;
      }
    }
    return picked;
  }

  private static List<Shard.SlotRange> ranges(
      List<InspectionReport.SlotMemory> slots, BitSet empty) {
    RangeSet<Integer> ranges = TreeRangeSet.create();
    for (int i = 0; i < slots.size(); i++) {
      int slot = slots.get(i).slot();
      int afterGap = empty.nextClearBit(slot + 1);
      boolean joins =
          i + 1 < slots.size()
              && slots.get(i + 1).slot() == afterGap
              && afterGap - slot - 1 <= LONGEST_EMPTY_GAP;
      ranges.add(Range.closedOpen(slot, joins ? afterGap : slot + 1));
    }
    return ranges.asRanges().stream()
        .map(range -> new Shard.SlotRange(range.lowerEndpoint(), range.upperEndpoint() - 1))
        .toList();
  }
}
