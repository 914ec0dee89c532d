package dev.freshet.invalidator;

import dev.freshet.core.mark.Mark;
import dev.freshet.core.mark.MarkWriter;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.topics.InvalidationRecord;
import dev.freshet.topics.PipelineMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What has been applied to one shard through one link. It begins from the mark that the shard holds
 * and is dropped at the first failure, so it never speaks for deletes that another server, or
 * another run of this one, acknowledged (rule 3).
 */
final class ShardApplier {
  private static final Logger log = LoggerFactory.getLogger(ShardApplier.class);

  private final ShardConnection link;
  private final ShardMark found;
  private final MarkWriter writer;
  private final Map<Integer, PartitionCursor> cursors = new HashMap<>();

  /** The positions that were last written, where they differ from those found. */
  private final Map<Integer, String> written = new HashMap<>();

  /** The next offsets that the mark is known to have held. Set on the network thread. */
  private final Map<Integer, Long> acknowledged = new ConcurrentHashMap<>();

  private ShardApplier(ShardConnection link, ShardMark found) {
    this.link = link;
    this.found = found;
    this.writer = new MarkWriter(link);
  }

  static CompletableFuture<ShardApplier> read(ShardConnection link) {
    return ShardMark.read(link).thenApply(mark -> new ShardApplier(link, mark));
  }

  /** Empty if the shard is in doubt, and so can start anywhere. */
  OptionalLong nextOffset(int partition) {
    return cursor(partition) instanceof PartitionCursor.After after
        ? OptionalLong.of(after.nextOffset())
        : OptionalLong.empty();
  }

  void doubtUnless(int partition, LongPredicate usable, String cause) {
    if (!nextOffset(partition).stream().allMatch(usable)) {
      cursors.put(partition, new PartitionCursor.InDoubt(cause));
    }
  }

  ShardConnection link() {
    return link;
  }

  /**
   * A mark that goes back while its connection stays open came with other data, as by SWAPDB. Redis
   * tells near caches nothing of that, and a rewind would not reach a key that is now absent.
   */
  void doubtIfBehind(ShardApplier earlier) {
    if (link.equals(earlier.link)) {
      acknowledged.putAll(earlier.acknowledged);
      acknowledged.forEach(
          (partition, reached) ->
              doubtUnless(partition, offset -> offset >= reached, "the shard's data was replaced"));
    }
  }

  /** Deletes and flushes, and only when those are acknowledged moves the mark to the last beats. */
  CompletableFuture<Void> apply(List<DecodedRecord> deliveries, EntryDeleter deleter) {
    List<DecodedRecord.TargetKey> targets = new ArrayList<>();
    List<CompletableFuture<?>> replies = new ArrayList<>();
    Map<Integer, MarkWriter.MarkUpdate> steps = new HashMap<>();
    String doubt = null;
    for (DecodedRecord delivery : deliveries) {
      int partition = delivery.partition();
      if (delivery.offset() < nextOffset(partition).orElse(0)) {
        continue;
      }
      if (delivery.envelope().isEmpty()) {
        cursors.put(partition, new PartitionCursor.InDoubt("a record in Kafka cannot be read"));
        continue;
      }
      InvalidationRecord envelope = delivery.envelope().get();
      doubt = doubt != null ? doubt : doubtBefore(envelope, cursor(partition));
      PartitionCursor.After after =
          new PartitionCursor.After(delivery.offset() + 1, envelope.stamp());
      cursors.put(partition, after);
      targets.addAll(delivery.targets().get(link.shard()));
      if (envelope.message() instanceof PipelineMessage.Flush flush) {
        replies.add(writer.flush(flush.caches(), flush.cause()));
      } else if (envelope.message() instanceof PipelineMessage.Beat beat) {
        String from = written.getOrDefault(partition, found.position(partition));
        long vouched = link.isProved() ? beat.time() : Mark.Coverage.NO_TIME;
        steps.put(
            partition,
            new MarkWriter.MarkUpdate(
                partition, beat.partitions(), from, after.position(), vouched, beat.listing()));
      }
    }
    if (doubt != null) {
      log.info("Flushing the shard {}: {}", link.shard(), doubt);
      replies.add(writer.flushAll(doubt));
    }
    replies.add(deleter.apply(link, targets));
    steps.forEach((partition, step) -> written.put(partition, step.to()));
    return all(replies.stream())
        .thenCompose(applied -> all(steps.values().stream().map(this::advance)));
  }

  private static @Nullable String doubtBefore(InvalidationRecord envelope, PartitionCursor cursor) {
    if (cursor instanceof PartitionCursor.After after) {
      return envelope.stamp().follows(after.stamp()) ? null : "records are missing from Kafka";
    }
    return ((PartitionCursor.InDoubt) cursor).cause();
  }

  private CompletableFuture<?> advance(MarkWriter.MarkUpdate step) {
    return writer
        .advance(step)
        .thenAccept(
            moved -> {
              if (!moved) {
                throw new IllegalStateException("its mark was lost or moved");
              }
              if (PartitionCursor.parse(step.to()) instanceof PartitionCursor.After after) {
                acknowledged.put(step.partition(), after.nextOffset());
              }
            });
  }

  private PartitionCursor cursor(int partition) {
    return cursors.computeIfAbsent(
        partition, unseen -> PartitionCursor.parse(found.position(unseen)));
  }

  private static CompletableFuture<Void> all(Stream<CompletableFuture<?>> replies) {
    return CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new));
  }
}
