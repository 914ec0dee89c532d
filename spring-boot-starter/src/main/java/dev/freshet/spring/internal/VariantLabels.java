package dev.freshet.spring.internal;

import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Turns an argument, a tenant or a route into the text that names its variant of a key. */
public final class VariantLabels {
  /** Stands for an argument in {@code vary} that is null. No text of a database can hold it. */
  private static final String NULL = "\0";

  /** Tells of a value that no text tells apart from others. Its message holds no value. */
  public static final class UnlabelledValueException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    public UnlabelledValueException(String message) {
      super(message);
    }
  }

  private VariantLabels() {}

  /** Spring Data Redis tells arguments apart by their text too. */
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
