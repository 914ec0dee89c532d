package dev.freshet.core.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisException;
import io.lettuce.core.cluster.SlotHash;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which shard holds which keys, as one server saw it at one moment. */
public final class SlotMap {
  private final List<Shard> shards;
  private final @Nullable Shard[] owners = new Shard[SlotHash.SLOT_COUNT];

  private SlotMap(List<Shard> shards) {
    this.shards = shards;
    for (Shard shard : shards) {
      shard.slots().forEach(range -> Arrays.fill(owners, range.first(), range.last() + 1, shard));
    }
  }

  static SlotMap single(String host, int port) {
    return new SlotMap(List.of(new Shard(host, port, List.of())));
  }

  /**
   * Reads the reply to {@code CLUSTER SLOTS}, in which an empty host means the one that was asked.
   */
  static SlotMap parse(List<Object> reply, String askedHost) {
    Map<Shard, List<Shard.Slots>> owned = new LinkedHashMap<>();
    List<? extends List<?>> ranges =
        reply.stream()
            .map(range -> (List<?>) range)
            .sorted(Comparator.comparingInt(range -> number(range, 0)))
            .toList();
    for (List<?> range : ranges) {
      List<?> primary = (List<?>) range.get(2);
      String host =
          primary.get(0) instanceof byte[] name && name.length > 0
              ? new String(name, UTF_8)
              : askedHost;
      owned
          .computeIfAbsent(
              new Shard(host, number(primary, 1), List.of()), server -> new ArrayList<>())
          .add(new Shard.Slots(number(range, 0), number(range, 1)));
    }
    if (owned.isEmpty()) {
      throw new RedisException("The cluster has no slots assigned");
    }
    List<Shard> shards = new ArrayList<>();
    owned.forEach(
        (server, slots) -> shards.add(new Shard(server.host(), server.port(), List.copyOf(slots))));
    return new SlotMap(List.copyOf(shards));
  }

  /** Returns the shards, in slot order. */
  public List<Shard> shards() {
    return shards;
  }

  /** Returns the shard that holds a key; null if no server owns its slot. */
  public @Nullable Shard shardOf(byte[] key) {
    return shards.get(0).isClustered() ? owners[SlotHash.getSlot(key)] : shards.get(0);
  }

  private static int number(List<?> reply, int index) {
    return ((Number) reply.get(index)).intValue();
  }
}
