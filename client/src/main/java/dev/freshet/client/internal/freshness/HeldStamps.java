package dev.freshet.client.internal.freshness;

import java.util.function.IntSupplier;

/**
 * An entry's stamps, each of which Redis tracks for this process. The near cache keeps them with
 * the value, and so can judge the value without asking Redis (rules 6 and 10). Thread-safe.
 */
public interface HeldStamps {
  /**
   * Returns the time up to which all stamps are known to hold the entry's tokens, or {@link
   * FreshnessPolicy#FLUSHED} if one may have changed.
   */
  long asOf();

  /**
   * Returns the source of a number that changes whenever Redis reports a change to any of the
   * cache's stamps. All entries share it, so a near hit reads no memory of this entry's stamps.
   */
  IntSupplier changeCounter();
}
