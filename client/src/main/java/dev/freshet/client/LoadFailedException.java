package dev.freshet.client;

import org.jspecify.annotations.Nullable;

/** The loader threw, ran past {@code load-timeout}, or returned what the codec cannot handle. */
public final class LoadFailedException extends FreshetException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception for the named cache, with a cause or null. */
  public LoadFailedException(String cache, String problem, @Nullable Throwable cause) {
    super("Cache '" + cache + "': " + problem, cause);
  }
}
