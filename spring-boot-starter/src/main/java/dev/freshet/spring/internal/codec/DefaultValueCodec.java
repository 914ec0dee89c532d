package dev.freshet.spring.internal.codec;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.NotSerializableException;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** Stores a value as JSON if it comes back equal that way, and otherwise by Java serialization. */
public final class DefaultValueCodec implements ValueCodec {
  private final TypedJsonCodec json;
  private final JavaSerializationCodec java;

  public DefaultValueCodec(@Nullable ClassLoader classes, DeserializationAllowList allowList) {
    this.json = new TypedJsonCodec(classes, allowList);
    this.java = new JavaSerializationCodec(classes, allowList);
  }

  static boolean isFormatOf(byte[] bytes) {
    return TypedJsonCodec.isFormatOf(bytes) || JavaSerializationCodec.isFormatOf(bytes);
  }

  @Override
  public byte[] encode(Object value, ResolvableType declared) throws IOException {
    try {
      return json.encode(value, declared);
    } catch (IOException | RuntimeException notAsJson) {
      try {
        return java.encode(value);
      } catch (NotSerializableException notAsJava) {
        throw new DamagedValueException(
            "as JSON, "
                + reasonOf(notAsJson)
                + "; and "
                + notAsJava.getMessage()
                + " is not Serializable");
      }
    }
  }

  @Override
  public Object decode(byte[] bytes, ResolvableType declared) throws IOException {
    return TypedJsonCodec.isFormatOf(bytes) ? json.decode(bytes, declared) : java.decode(bytes);
  }

  /** Jackson's own messages may quote the value. */
  private static String reasonOf(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .filter(DamagedValueException.class::isInstance)
        .map(damage -> requireNonNull(damage.getMessage()))
        .findFirst()
        .orElse("it fails with " + failure.getClass().getSimpleName());
  }
}
