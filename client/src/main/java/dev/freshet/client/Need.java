package dev.freshet.client;

/**
 * What one read must be given, fixed when it starts (rule 7).
 *
 * @param asOf the earliest as-of that keeps the promise
 * @param startTick when the read began
 * @param least the earliest as-of that is served all the same, and flagged if it is before {@code
 *     asOf}
 */
record Need(long asOf, long startTick, long least) {
  /** The least as-of of a read that would rather be served a stale value than load. */
  static final long ANY = Long.MIN_VALUE;

  /** Accepts any entry that has not been flushed. */
  static final Need OF_ANY_AGE = new Need(0, 0, ANY);

  static Need strictly(long asOf, long startTick) {
    return new Need(asOf, startTick, asOf);
  }

  /** A load that this process began after the read did has seen every commit before the read. */
  boolean isMetBy(Answer answer) {
    return answer.asOf() >= asOf
        || (answer.source() == Source.LOADER && answer.loadTick() - startTick > 0);
  }

  boolean accepts(Answer answer) {
    return answer.asOf() >= least || isMetBy(answer);
  }

  /** Whether it accepts nothing from before this time. */
  boolean asks(long floor) {
    return least >= floor;
  }

  Need atLeast(long floor) {
    return new Need(Math.max(asOf, floor), startTick, Math.max(least, floor));
  }
}
