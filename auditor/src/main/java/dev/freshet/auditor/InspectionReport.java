package dev.freshet.auditor;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code freshet inspect} found. Every text in it is safe to print.
 *
 * @param bigKeys the largest, whether or not they are too large
 * @param slots the fullest, in a cluster
 * @param problems what harms the cache now
 * @param advice what would serve it better
 */
public record InspectionReport(
    List<ShardMemory> shards,
    List<BigKey> bigKeys,
    List<SlotMemory> slots,
    List<SlowCommand> slowCommands,
    List<String> problems,
    List<String> advice) {

  /**
   * One shard.
   *
   * @param bytes of its keys, as Redis estimates them; null if it does not tell
   * @param settings those of its memory's figures and settings that it tells
   */
  public record ShardMemory(
      String address, long keys, @Nullable Long bytes, Map<String, String> settings) {}

  /** One key, whose name may be cut short. */
  public record BigKey(String key, String type, long bytes, String shard) {}

  /**
   * One slot.
   *
   * @param tag the hash tag that most of its keys have, if there is one
   */
  public record SlotMemory(int slot, String shard, long keys, long bytes, @Nullable String tag) {}

  /** The entries of one command in a shard's slow log. Arguments are left out: they hold values. */
  public record SlowCommand(String shard, String command, int count, long longestMicros) {}
}
