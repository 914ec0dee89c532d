package dev.freshet.spring.internal.codec;

import java.io.IOException;

/** A value would not come back equal. The message names classes and fields, and holds no data. */
public final class DamagedValueException extends IOException {
  private static final long serialVersionUID = 1L;

  DamagedValueException(String message) {
    super(message);
  }
}
