package dev.freshet.cdc;

import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Decides which beats of a run carry the catalog of watched tables: the first that names it, and
 * then one every few seconds, so that a shard which has lost the catalog regains it.
 */
final class CatalogSendSchedule {
  private static final long MIN_INTERVAL_MILLIS = 5_000;

  /** Repeats of a large catalog are spaced so that they stay within this rate. */
  private static final long MAX_BYTES_PER_SECOND = 2_000;

  private @Nullable Bytes sent;
  private long sentAt;

  /** Returns whether the beat of this time must carry the catalog, and if so counts it as sent. */
  boolean takeIfDue(Bytes catalog, long time) {
    long interval =
        Math.max(MIN_INTERVAL_MILLIS, catalog.get().length * 1_000L / MAX_BYTES_PER_SECOND);
    // A beat's time comes from the wall clock, which may be set back.
    if (catalog.equals(sent) && Math.abs(time - sentAt) < interval) {
      return false;
    }
    sent = catalog;
    sentAt = time;
    return true;
  }
}
