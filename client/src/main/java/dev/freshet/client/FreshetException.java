package dev.freshet.client;

import org.jspecify.annotations.Nullable;

/** A failure of Freshet's. The subtype tells which kind. */
public abstract class FreshetException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  FreshetException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
