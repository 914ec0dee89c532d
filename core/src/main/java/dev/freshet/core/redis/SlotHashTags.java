package dev.freshet.core.redis;

import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;

/**
 * For each slot, the smallest number that hashes to the slot, for use as a hash tag. The table is
 * computed when the class loads, which happens only with a cluster.
 */
final class SlotHashTags {
  private static final int[] TAGS = search();

  private SlotHashTags() {}

  static int of(int slot) {
    return TAGS[slot];
  }

  private static int[] search() {
    int[] tags = new int[SlotHash.SLOT_COUNT];
    Arrays.fill(tags, -1);
    for (int tag = 0, missing = tags.length; missing > 0; tag++) {
      int slot = SlotHash.getSlot(Integer.toString(tag));
      if (tags[slot] < 0) {
        tags[slot] = tag;
        missing--;
      }
    }
    return tags;
  }
}
