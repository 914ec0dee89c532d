package dev.freshet.warmer;

import org.jspecify.annotations.Nullable;

/** A warming run could not begin, or go on. What it had loaded stays cached. */
public final class WarmingException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates the exception, with a cause or null. */
  public WarmingException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
