package dev.freshet.client;

/**
 * What one read must be given, fixed when it starts (rule 7).
 *
 * @param asOf the earliest acceptable as-of
 * @param startTick when the read began
 */
record Need(long asOf, long startTick) {
  /** A load that this process began after the read did has seen every commit before the read. */
  boolean isMetBy(Answer answer) {
    return answer.asOf() >= asOf
        || (answer.source() == Source.LOADER && answer.loadTick() - startTick > 0);
  }
}
