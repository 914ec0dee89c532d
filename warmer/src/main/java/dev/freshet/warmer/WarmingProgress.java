package dev.freshet.warmer;

/** How far a warming run has come. */
public final class WarmingProgress {
  private final long expected;
  private final long loaded;
  private final long skipped;
  private final long failed;

  private WarmingProgress(long expected, long loaded, long skipped, long failed) {
    this.expected = expected;
    this.loaded = loaded;
    this.skipped = skipped;
    this.failed = failed;
  }

  static WarmingProgress begin(long expected) {
    return new WarmingProgress(expected, 0, 0, 0);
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

  WarmingProgress plus(long moreLoaded, long moreSkipped, long moreFailed) {
    return new WarmingProgress(
        expected, loaded + moreLoaded, skipped + moreSkipped, failed + moreFailed);
  }
}
