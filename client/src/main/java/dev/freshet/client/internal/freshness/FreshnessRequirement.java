package dev.freshet.client.internal.freshness;

import dev.freshet.client.Source;

/**
 * How fresh one read's value must be. The requirement is fixed when the read starts (rule 7).
 *
 * @param asOf the earliest as-of that keeps the promise
 * @param startTick when the read began
 * @param minServableAsOf the earliest as-of that may be served at all. Under {@code serve-stale} it
 *     is before {@code asOf}, and a value between the two is flagged as stale.
 */
public record FreshnessRequirement(long asOf, long startTick, long minServableAsOf) {
  /** The value of {@link #minServableAsOf} for a read that prefers any stale value to a load. */
  static final long ANY = Long.MIN_VALUE;

  /** Accepts any entry that has not been flushed. */
  public static final FreshnessRequirement OF_ANY_AGE = new FreshnessRequirement(0, 0, ANY);

  public static FreshnessRequirement strictly(long asOf, long startTick) {
    return new FreshnessRequirement(asOf, startTick, asOf);
  }

  /**
   * Whether a result keeps the promise. A load that this process began after the read started
   * always does, since the load has seen every commit before the read.
   */
  public boolean isMetBy(ReadResult result) {
    return result.asOf() >= asOf
        || (result.source() == Source.LOADER && result.loadTick() - startTick > 0);
  }

  public boolean accepts(ReadResult result) {
    return result.asOf() >= minServableAsOf || isMetBy(result);
  }

  /** Whether this requirement already rejects every as-of before {@code floor}. */
  boolean requiresAtLeast(long floor) {
    return minServableAsOf >= floor;
  }

  public FreshnessRequirement atLeast(long floor) {
    return new FreshnessRequirement(
        Math.max(asOf, floor), startTick, Math.max(minServableAsOf, floor));
  }
}
