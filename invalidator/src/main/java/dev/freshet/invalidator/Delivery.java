package dev.freshet.invalidator;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.topics.Envelope;
import dev.freshet.topics.Message;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * A record, decoded once for all shards.
 *
 * @param envelope empty if the record cannot be read
 */
record Delivery(
    int partition,
    long offset,
    boolean repeated,
    Optional<Envelope> envelope,
    ListMultimap<Shard, Target> targets) {
  /** An entry, or another program's key, to delete. */
  static final class Target {
    final EntryName name;
    final byte[] key;

    Target(EntryName name, Addresses addresses) {
      this.name = name;
      this.key = addresses.keyOf(name);
    }
  }

  static Delivery of(Feed.Arrival arrival, Addresses addresses, SlotMap map) {
    ConsumerRecord<byte[], byte[]> record = arrival.record();
    Optional<Envelope> envelope = Envelope.of(record);
    ListMultimap<Shard, Target> targets = ArrayListMultimap.create();
    if (envelope.isPresent()
        && envelope.get().message() instanceof Message.Invalidations invalidations) {
      for (EntryName name : invalidations.entries()) {
        Target target = new Target(name, addresses);
        Shard shard = map.shardOf(target.key);
        // A slot without an owner is in no mark; whichever shard gets it starts a new one.
        if (shard != null) {
          targets.put(shard, target);
        }
      }
    }
    return new Delivery(record.partition(), record.offset(), arrival.repeated(), envelope, targets);
  }
}
