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

/** Suggests slot moves that would even out the shards' memory use. */
final class SlotBalancer {
  /**
   * A shard within this fraction of the mean is left alone, because each move costs two flushes.
   */
  private static final double TOLERANCE = 0.1;

  private static final long MIN_TOLERATED_BYTES = 1_000_000;

  /**
   * Up to this many empty slots between two moved slots move with them, so that there are fewer
   * ranges.
   */
  private static final int MAX_EMPTY_GAP = 32;

  /** Slots for one shard to give to another, as ascending closed ranges. */
  record SlotMove(String from, String to, List<Shard.SlotRange> slots, long bytes) {}

  private SlotBalancer() {}

  /**
   * Returns the suggested moves. Each move takes slots from a shard that is too full and gives them
   * to the emptiest shard. The move narrows the gap between the two, and leaves the receiver within
   * the tolerance above the mean, so no slot is moved twice.
   *
   * @param slots the slots of all shards, in ascending order within each shard
   */
  static List<SlotMove> moves(List<String> shards, List<InspectionReport.SlotMemory> slots) {
    Map<String, Long> bytesByShard = new LinkedHashMap<>(Maps.toMap(shards, shard -> 0L));
    slots.forEach(slot -> bytesByShard.merge(slot.shard(), slot.bytes(), Long::sum));
    long mean =
        bytesByShard.values().stream().mapToLong(Long::longValue).sum()
            / Math.max(1, shards.size());
    long tolerated = Math.max(MIN_TOLERATED_BYTES, (long) (mean * TOLERANCE));
    List<SlotMove> moves = new ArrayList<>();
    for (String from : shards) {
      List<InspectionReport.SlotMemory> candidates =
          slots.stream()
              .filter(slot -> slot.shard().equals(from) && slot.bytes() > 0)
              .collect(toCollection(ArrayList::new));
      BitSet empty = new BitSet();
      slots.stream()
          .filter(slot -> slot.shard().equals(from) && slot.bytes() == 0)
          .forEach(slot -> empty.set(slot.slot()));
      while (requireNonNull(bytesByShard.get(from)) - mean > tolerated) {
        Map.Entry<String, Long> lightest =
            Collections.min(bytesByShard.entrySet(), Map.Entry.comparingByValue());
        long wanted =
            Math.min(requireNonNull(bytesByShard.get(from)) - mean, mean - lightest.getValue());
        List<InspectionReport.SlotMemory> picked = pick(candidates, wanted, tolerated);
        long bytes = picked.stream().mapToLong(InspectionReport.SlotMemory::bytes).sum();
        if (bytes <= wanted / 2) {
          // The memory is concentrated in a few slots, and a slot cannot be split.
          break;
        }
        candidates.removeAll(Set.copyOf(picked));
        moves.add(new SlotMove(from, lightest.getKey(), ranges(picked, empty), bytes));
        bytesByShard.merge(lightest.getKey(), bytes, Long::sum);
        bytesByShard.merge(from, -bytes, Long::sum);
      }
    }
    return moves;
  }

  /**
   * Picks the lowest-numbered slots whose sizes add up to about {@code wanted} bytes. A slot may
   * take the sum past {@code wanted}, if that brings the sum nearer and the excess is at most
   * {@code tolerated}. Among slots of nearly equal size, the last slot needed is as likely to be
   * slightly too large as slightly too small.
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
              && afterGap - slot - 1 <= MAX_EMPTY_GAP;
      ranges.add(Range.closedOpen(slot, joins ? afterGap : slot + 1));
    }
    return ranges.asRanges().stream()
        .map(range -> new Shard.SlotRange(range.lowerEndpoint(), range.upperEndpoint() - 1))
        .toList();
  }
}
