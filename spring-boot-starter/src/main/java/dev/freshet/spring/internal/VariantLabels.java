package dev.freshet.spring.internal;

import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Turns an argument, a tenant or a route into the text that names its variant of a key. */
public final class VariantLabels {
  /**
   * Stands for a {@code vary} argument that is null. No text from a database can hold this
   * character.
   */
  private static final String NULL = "\0";

  /**
   * Thrown for a value that has no text to distinguish it from other values. The message does not
   * quote the value.
   */
  public static final class UnlabelledValueException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    public UnlabelledValueException(String message) {
      super(message);
    }
  }

  private VariantLabels() {}

  /** Returns the text of a value. Spring Data Redis distinguishes arguments by their text too. */
  public static String label(String name, @Nullable Object value) {
    if (value == null) {
      return NULL;
    }
    if (ClassUtils.getMethod(value.getClass(), "toString").getDeclaringClass() == Object.class) {
      throw new UnlabelledValueException(
          name + " is a " + value.getClass().getName() + ", which has no toString of its own");
    }
    return value instanceof Enum<?> constant ? constant.name() : value.toString();
  }
}
