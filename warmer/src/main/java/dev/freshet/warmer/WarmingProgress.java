package dev.freshet.warmer;

/** How far a warming run has come. */
public final class WarmingProgress {
  private final long expected;
  private final long loaded;
  private final long skipped;
  private final long failed;

  /** Creates a report with these counts. The warmer does so, and a listener's test may too. */
  public WarmingProgress(long expected, long loaded, long skipped, long failed) {
    this.expected = expected;
    this.loaded = loaded;
    this.skipped = skipped;
    this.failed = failed;
  }

  /** Returns a guess at the number of keys in all; 0 if there is none. */
  public long expected() {
    return expected;
  }

  /** Returns how many keys have been loaded. */
  public long loaded() {
    return loaded;
  }

  /** Returns how many needed no load, because their entries were good or being loaded. */
  public long skipped() {
    return skipped;
  }

  /** Returns how many could not be loaded. The log says why. */
  public long failed() {
    return failed;
  }

  @Override
  public String toString() {
    return loaded + " loaded, " + skipped + " skipped, " + failed + " failed";
  }
}
