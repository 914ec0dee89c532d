package dev.freshet.client;

import dev.freshet.core.Exceptions;

/** Redis did not confirm an invalidation. Reads never throw this: they go to the loader. */
public final class UnavailableException extends FreshetException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception for the named cache. */
  public UnavailableException(String cache, Throwable cause) {
    super("Cache '" + cache + "': Redis did not confirm: " + Exceptions.describe(cause), cause);
  }
}
