package dev.freshet.client.internal;

/**
 * A key whose loader hands the work back to the thread that reads. Such a read does not end before
 * an early refresh that it began, since nobody else could run it.
 */
public interface Errand {
  /** What the loader throws if the reader leaves no value to store. It is no failure of a load. */
  final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean untried;

    /** Takes no stack trace. */
    public Declined(boolean untried) {
      super(null, null, false, false);
      this.untried = untried;
    }

    /** Whether the reader did not even begin, so that another may well succeed. */
    public boolean isUntried() {
      return untried;
    }
  }
}
