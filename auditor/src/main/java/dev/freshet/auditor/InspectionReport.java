package dev.freshet.auditor;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code freshet inspect} found. Every string in the report is safe to print to a terminal.
 *
 * @param bigKeys the largest keys, whether or not they are too large
 * @param slots the fullest slots, in a cluster
 * @param problems what harms the cache now
 * @param advice what would improve the setup
 */
public record InspectionReport(
    List<ShardMemory> shards,
    List<BigKey> bigKeys,
    List<SlotMemory> slots,
    List<SlowCommand> slowCommands,
    List<String> problems,
    List<String> advice) {

  /**
   * One shard's memory use.
   *
   * @param bytes the size of the shard's keys, as Redis estimates it; null if Redis refuses to say
   * @param settings the memory figures and settings that the shard reveals
   */
  public record ShardMemory(
      String address, long keys, @Nullable Long bytes, Map<String, String> settings) {}

  /** One large key. The key's name may be truncated. */
  public record BigKey(String key, String type, long bytes, String shard) {}

  /**
   * One cluster slot's memory use.
   *
   * @param tag the hash tag that most of the slot's keys have, if there is one
   */
  public record SlotMemory(int slot, String shard, long keys, long bytes, @Nullable String tag) {}

  /**
   * A summary of one command's entries in a shard's slow log. Arguments are left out, because they
   * contain values.
   */
  public record SlowCommand(String shard, String command, int count, long longestMicros) {}
}
