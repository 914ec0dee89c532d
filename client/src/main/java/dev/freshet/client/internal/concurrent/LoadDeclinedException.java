package dev.freshet.client.internal.concurrent;

/** A caller was given a permit to load, and left no value. This does not count as a failed load. */
public final class LoadDeclinedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final boolean untried;

  /** Takes no stack trace, since this is an ordinary outcome. */
  public LoadDeclinedException(boolean untried) {
    super(null, null, false, false);
    this.untried = untried;
  }

  /** Whether the caller did not even begin to load, so that another caller may well succeed. */
  public boolean isUntried() {
    return untried;
  }
}
