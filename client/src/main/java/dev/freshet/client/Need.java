package dev.freshet.client;

/**
 * What one read must be given, fixed when it starts (rule 7).
 *
 * @param asOf the earliest as-of that keeps the promise
 * @param startTick when the read began
 * @param staleWillDo whether an older value is served all the same, and flagged
 */
record Need(long asOf, long startTick, boolean staleWillDo) {
  /** A load that this process began after the read did has seen every commit before the read. */
  boolean isMetBy(Answer answer) {
    return answer.asOf() >= asOf
        || (answer.source() == Source.LOADER && answer.loadTick() - startTick > 0);
  }

  boolean accepts(Answer answer) {
    return staleWillDo || isMetBy(answer);
  }
}
