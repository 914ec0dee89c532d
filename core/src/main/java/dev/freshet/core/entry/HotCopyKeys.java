package dev.freshet.core.entry;

import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.SlotMap;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Computes the Redis keys of a hot entry's copies. The copies go on the shards that follow the
 * entry's own shard in the slot map, one copy on each.
 */
public final class HotCopyKeys {
  private HotCopyKeys() {}

  /**
   * Returns how many copies a hot key gets: enough to keep the read rate of the entry and of each
   * copy under {@code hotAbove}, but at most one for each other shard.
   */
  public static int copyCount(SlotMap map, long rate, int hotAbove) {
    return (int) Math.min(map.shards().size() - 1, 1 + rate / hotAbove);
  }

  /** Returns the key of a copy, whose index is from 1 to the number of copies. */
  public static byte[] key(SlotMap map, byte[] entryKey, int index) {
    List<Shard> shards = map.shards();
    Shard own = map.shardOf(entryKey);
    Shard holder = shards.get(((own == null ? 0 : shards.indexOf(own)) + index) % shards.size());
    return AuxiliaryKeys.of(entryKey, "copy" + holder.hashTag());
  }

  /** Returns the key of every copy that an entry may have. */
  public static Stream<byte[]> all(SlotMap map, byte[] entryKey) {
    return IntStream.range(1, map.shards().size()).mapToObj(index -> key(map, entryKey, index));
  }
}
