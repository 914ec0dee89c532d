package dev.freshet.topics;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.BeatCacheList;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.utils.Bytes;

/** What the cdc-consumer tells the invalidator. No message carries row data. */
public sealed interface PipelineMessage {
  /** These entries may have changed. */
  record Invalidations(List<EntryName> entries) implements PipelineMessage {}

  /** Any entry of these caches may have changed. */
  record Flush(List<Fingerprint> caches, String cause) implements PipelineMessage {}

  /**
   * Every commit before this time that concerns a listed cache has been published. The same beat
   * goes down every partition.
   *
   * @param time milliseconds of the cdc-consumer's wall clock
   * @param catalog the encoded catalog of watched tables that the listing names. Only some beats of
   *     partition 0 carry it.
   */
  record Beat(long time, int partitions, BeatCacheList listing, Optional<Bytes> catalog)
      implements PipelineMessage {
    /** Creates a beat that carries no catalog. */
    public Beat(long time, int partitions, BeatCacheList listing) {
      this(time, partitions, listing, Optional.empty());
    }
  }
}
