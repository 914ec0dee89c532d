package dev.freshet.invalidator;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import dev.freshet.topics.SequenceStamp;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;

/**
 * How far one shard has applied one Kafka partition. {@link ShardApplier} keeps the cursors, and
 * stores them in the shard's mark.
 */
sealed interface PartitionCursor {
  /**
   * The shard has applied every record up to and including the record with {@code stamp}, and needs
   * {@code nextOffset} next.
   */
  record After(long nextOffset, SequenceStamp stamp) implements PartitionCursor {
    /** Returns the text that the mark stores, which {@link PartitionCursor#parse} reads back. */
    String position() {
      return LongStream.of(
              nextOffset,
              stamp.own().run(),
              stamp.own().number(),
              stamp.resumed().run(),
              stamp.resumed().number())
          .mapToObj(Long::toString)
          .collect(joining(" "));
    }
  }

  /**
   * The shard may have missed an invalidation, and must be flushed before its mark moves (rule 8).
   */
  record InDoubt(String cause) implements PartitionCursor {}

  static PartitionCursor parse(String position) {
    if (position.isEmpty()) {
      return new InDoubt("the shard is new to Freshet or lost its mark");
    }
    List<Long> numbers =
        Splitter.on(' ')
            .splitToStream(position)
            .map(Longs::tryParse)
            .filter(Objects::nonNull)
            .toList();
    if (numbers.size() != 5) {
      return new InDoubt("the mark cannot be read");
    }
    return new After(
        numbers.get(0),
        new SequenceStamp(
            new SequenceStamp.LogPosition(numbers.get(1), numbers.get(2)),
            new SequenceStamp.LogPosition(numbers.get(3), numbers.get(4))));
  }
}
