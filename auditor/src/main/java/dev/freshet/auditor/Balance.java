package dev.freshet.auditor;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.Maps;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.freshet.core.redis.Shard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the slots whose moves would even out the shards' memory. */
final class Balance {
  /** A shard this close to the mean is left alone, since each move costs two flushes. */
  private static final double TOLERANCE = 0.1;

  private static final long LEAST_WORTH_MOVING = 1_000_000;

  /** Slots for one shard to give to another, as ascending closed ranges. */
  record Move(String from, String to, List<Shard.Slots> slots, long bytes) {}

  private Balance() {}

  /** Takes the slots of each shard in ascending order. */
  static List<Move> moves(List<String> shards, List<Inspection.SlotUse> slots) {
    Map<String, Long> weights = new LinkedHashMap<>(Maps.toMap(shards, shard -> 0L));
    slots.forEach(slot -> weights.merge(slot.shard(), slot.bytes(), Long::sum));
    long mean =
        weights.values().stream().mapToLong(Long::longValue).sum() / Math.max(1, shards.size());
    long enough = Math.max(LEAST_WORTH_MOVING, (long) (mean * TOLERANCE));
    List<Move> moves = new ArrayList<>();
    for (String from : shards) {
      List<Inspection.SlotUse> own =
          slots.stream()
              .filter(slot -> slot.shard().equals(from))
              .collect(toCollection(ArrayList::new));
      while (requireNonNull(weights.get(from)) - mean > enough) {
        Map.Entry<String, Long> lightest =
            Collections.min(weights.entrySet(), Map.Entry.comparingByValue());
        long wanted =
            Math.min(requireNonNull(weights.get(from)) - mean, mean - lightest.getValue());
        List<Inspection.SlotUse> picked = pick(own, wanted);
        long bytes = picked.stream().mapToLong(Inspection.SlotUse::bytes).sum();
        if (bytes <= wanted / 2) {
          // The weight lies in a few slots, and no slot can be split.
          break;
        }
        own.removeAll(Set.copyOf(picked));
        moves.add(new Move(from, lightest.getKey(), ranges(picked), bytes));
        weights.merge(lightest.getKey(), bytes, Long::sum);
        weights.merge(from, -bytes, Long::sum);
      }
    }
    return moves;
  }

  /** Takes the lowest slots, and passes over any that would overshoot. */
  private static List<Inspection.SlotUse> pick(List<Inspection.SlotUse> slots, long wanted) {
    List<Inspection.SlotUse> picked = new ArrayList<>();
    long left = wanted;
    for (Inspection.SlotUse slot : slots) {
      if (left > wanted * TOLERANCE && slot.bytes() <= left) {
        picked.add(slot);
        left -= slot.bytes();
      }
    }
    return picked;
  }

  private static List<Shard.Slots> ranges(List<Inspection.SlotUse> slots) {
    RangeSet<Integer> ranges = TreeRangeSet.create();
    slots.forEach(slot -> ranges.add(Range.closedOpen(slot.slot(), slot.slot() + 1)));
    return ranges.asRanges().stream()
        .map(range -> new Shard.Slots(range.lowerEndpoint(), range.upperEndpoint() - 1))
        .toList();
  }
}
