package dev.freshet.client;

/** The read's load could not start in time, because all of {@code max-loads} were in use. */
public final class OverloadedException extends FreshetException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception for the named cache. */
  public OverloadedException(String cache, String problem) {
    super("Cache '" + cache + "': " + problem, null);
  }
}
