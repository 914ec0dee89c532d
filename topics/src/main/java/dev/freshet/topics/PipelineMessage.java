package dev.freshet.topics;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.BeatCacheList;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;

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
   */
  record Beat(long time, int partitions, BeatCacheList listing) implements PipelineMessage {}
}
