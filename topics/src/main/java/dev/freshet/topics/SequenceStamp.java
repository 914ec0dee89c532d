package dev.freshet.topics;

/**
 * Numbers the records of one partition, so that the invalidator can prove that it has missed none,
 * and otherwise flush (rule 8). Kafka's offsets cannot prove that, because a truncated or recreated
 * log reuses them.
 *
 * <p>Each run of the cdc-consumer counts from 1. A run resumes from a checkpoint, and publishes
 * again everything that came after the checkpoint.
 *
 * @param own this record's position
 * @param resumed the partition's last record at the checkpoint that this record's run resumed from
 */
public record SequenceStamp(LogPosition own, LogPosition resumed) {
  /** The {@code number}th record of a run. */
  public record LogPosition(long run, long number) {
    /** Where a run resumes from if there is no checkpoint. */
    public static final LogPosition NONE = new LogPosition(0, 0);
  }

  /** Returns the stamp of the next record in the same run. */
  public SequenceStamp next() {
    return new SequenceStamp(new LogPosition(own.run, own.number + 1), resumed);
  }

  /** True if no record can have been lost between {@code previous} and this record. */
  public boolean follows(SequenceStamp previous) {
    if (own.run == previous.own.run) {
      return own.number == previous.own.number + 1;
    }
    boolean sawCheckpoint =
        resumed.run == previous.own.run && resumed.number <= previous.own.number;
    boolean sameCheckpoint = resumed.equals(previous.resumed) && !resumed.equals(LogPosition.NONE);
    return own.number == 1 && (sawCheckpoint || sameCheckpoint);
  }
}
