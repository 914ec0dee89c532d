package dev.freshet.auditor;

import com.google.common.base.Joiner;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Turns an inspection's findings into advice for the operator. */
final class InspectionAdvice {
  /**
   * Freshet's own keys stay below this size, except for large Bloom filters and hashes of large
   * variants.
   */
  private static final long BIG_KEY_BYTES = 5_000_000;

  /**
   * A slot with fewer keys is never reported. Freshet's own hot-key copies and filter blocks share
   * one hash tag on each shard, but stay below this number.
   */
  private static final long MIN_CROWDED_SLOT_KEYS = 1_000;

  private static final int CROWDED_SLOT_FACTOR = 20;
  private static final double NEARLY_FULL = 0.9;

  private InspectionAdvice() {}

  static List<String> onBigKeys(List<InspectionReport.BigKey> keys) {
    return keys.stream()
        .filter(key -> key.bytes() >= BIG_KEY_BYTES)
        .map(
            key ->
                "The %s %s takes %s on %s, which stalls while it is read whole, deleted or moved. Split it, and delete it with UNLINK."
                    .formatted(key.type(), key.key(), TerminalText.size(key.bytes()), key.shard()))
        .toList();
  }

  static List<String> onCrowdedSlots(List<InspectionReport.SlotMemory> slots) {
    double mean = slots.stream().mapToLong(InspectionReport.SlotMemory::keys).average().orElse(0);
    return slots.stream()
        .filter(slot -> slot.keys() >= Math.max(MIN_CROWDED_SLOT_KEYS, CROWDED_SLOT_FACTOR * mean))
        .sorted(Comparator.comparingLong(InspectionReport.SlotMemory::keys).reversed())
        .map(
            slot ->
                "Slot %d on %s has %d keys, %s. No resharding can split a slot: use a finer tag, or none."
                    .formatted(
                        slot.slot(),
                        slot.shard(),
                        slot.keys(),
                        slot.tag() == null
                            ? "under several hash tags"
                            : "most under the hash tag {" + slot.tag() + "}"))
        .toList();
  }

  static String on(SlotBalancer.SlotMove move) {
    return "To even out memory, move the slots %s (%s) from %s to %s. That flushes both."
        .formatted(
            Joiner.on(",").join(move.slots()),
            TerminalText.size(move.bytes()),
            move.from(),
            move.to());
  }

  /**
   * Returns each piece of advice once, prefixed with the shards that it concerns unless it concerns
   * them all.
   */
  static List<String> onSettings(List<InspectionReport.ShardMemory> shards) {
    ListMultimap<String, String> shardsByAdvice = LinkedListMultimap.create();
    shards.forEach(
        shard -> on(shard).forEach(advice -> shardsByAdvice.put(advice, shard.address())));
    return shardsByAdvice.asMap().entrySet().stream()
        .map(
            each ->
                (each.getValue().size() == shards.size()
                        ? ""
                        : String.join(", ", each.getValue()) + ": ")
                    + each.getKey())
        .toList();
  }

  private static List<String> on(InspectionReport.ShardMemory shard) {
    Map<String, String> settings = shard.settings();
    List<String> advice = new ArrayList<>();
    if (shard.bytes() == null) {
      advice.add(
          "Keys were not weighed, since MEMORY USAGE is refused. `freshet plan redis` has a user"
              + " for this.");
    }
    long limit = Long.parseLong(settings.getOrDefault("maxmemory", "-1"));
    String policy = settings.getOrDefault("maxmemory_policy", "");
    if (limit == 0) {
      advice.add("Set maxmemory, or Redis grows until the operating system kills it.");
    } else if (limit > 0
        && Long.parseLong(settings.getOrDefault("used_memory", "0")) > NEARLY_FULL * limit) {
      advice.add("Memory is nearly full. Raise maxmemory, add a shard, or lower a cache's ttl.");
    }
    if (policy.equals("noeviction")) {
      advice.add(
          "Set maxmemory-policy volatile-lfu. Under noeviction, a full server stores no new entry."
              + " Keep noeviction if other programs keep keys with a TTL there that must not be"
              + " evicted, such as sessions or locks.");
    } else if (policy.startsWith("allkeys")) {
      advice.add(
          "Prefer a volatile-* maxmemory-policy, which never evicts a mark and so causes no"
              + " flush.");
    }
    for (String lazy : List.of("lazyfree-lazy-eviction", "lazyfree-lazy-expire")) {
      if ("no".equals(settings.get(lazy))) {
        advice.add("Set " + lazy + " yes, so that freeing a large key holds up no read.");
      }
    }
    return advice;
  }
}
