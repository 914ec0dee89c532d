package dev.freshet.client;

/** The read got no turn to load in time. The database was spared the load. */
public final class OverloadedException extends FreshetException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception for the named cache. */
  public OverloadedException(String cache, String problem) {
    super("Cache '" + cache + "': " + problem, null);
  }
}
