package dev.freshet.client.internal.freshness;

import dev.freshet.client.Source;

/**
 * What one read must be given, fixed when it starts (rule 7).
 *
 * @param asOf the earliest as-of that keeps the promise
 * @param startTick when the read began
 * @param least the earliest as-of that is served all the same, and flagged if it is before {@code
 *     asOf}
 */
public record FreshnessRequirement(long asOf, long startTick, long least) {
  /** The least as-of of a read that would rather be served a stale value than load. */
  static final long ANY = Long.MIN_VALUE;

  /** Accepts any entry that has not been flushed. */
  public static final FreshnessRequirement OF_ANY_AGE = new FreshnessRequirement(0, 0, ANY);

  public static FreshnessRequirement strictly(long asOf, long startTick) {
    return new FreshnessRequirement(asOf, startTick, asOf);
  }

  /** A load that this process began after the read did has seen every commit before the read. */
  public boolean isMetBy(ReadResult answer) {
    return answer.asOf() >= asOf
        || (answer.source() == Source.LOADER && answer.loadTick() - startTick > 0);
  }

  public boolean accepts(ReadResult answer) {
    return answer.asOf() >= least || isMetBy(answer);
  }

  /** Whether it accepts nothing from before this time. */
  boolean asks(long floor) {
    return least >= floor;
  }

  public FreshnessRequirement atLeast(long floor) {
    return new FreshnessRequirement(Math.max(asOf, floor), startTick, Math.max(least, floor));
  }
}
