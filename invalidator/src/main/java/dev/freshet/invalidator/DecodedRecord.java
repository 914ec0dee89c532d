package dev.freshet.invalidator;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.topics.InvalidationRecord;
import dev.freshet.topics.PipelineMessage;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * A record, decoded once for all shards.
 *
 * @param envelope empty if the record cannot be read
 */
record DecodedRecord(
    int partition,
    long offset,
    boolean repeated,
    Optional<InvalidationRecord> envelope,
    ListMultimap<Shard, TargetKey> targets) {
  /** An entry, or another program's key, to delete. */
  static final class TargetKey {
    final EntryName name;
    final byte[] key;

    TargetKey(EntryName name, RedisKeyResolver keyResolver) {
      this.name = name;
      this.key = keyResolver.keyOf(name);
    }
  }

  static DecodedRecord of(
      InvalidationConsumer.ConsumedRecord arrival, RedisKeyResolver keyResolver, SlotMap map) {
    ConsumerRecord<byte[], byte[]> record = arrival.record();
    Optional<InvalidationRecord> envelope = InvalidationRecord.of(record);
    ListMultimap<Shard, TargetKey> targets = ArrayListMultimap.create();
    if (envelope.isPresent()
        && envelope.get().message() instanceof PipelineMessage.Invalidations invalidations) {
      for (EntryName name : invalidations.entries()) {
        TargetKey target = new TargetKey(name, keyResolver);
        Shard shard = map.shardOf(target.key);
        // A slot without an owner is in no mark; whichever shard gets it starts a new one.
        if (shard != null) {
          targets.put(shard, target);
        }
      }
    }
    return new DecodedRecord(
        record.partition(), record.offset(), arrival.repeated(), envelope, targets);
  }
}
