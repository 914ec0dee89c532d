package dev.freshet.spring.internal.codec;

import dev.freshet.client.Codec;
import java.io.IOException;
import org.springframework.core.ResolvableType;

/** Turns a cached method's result into the bytes of an entry, and back. Thread-safe. */
public interface ValueCodec {
  /**
   * Encodes a value.
   *
   * @param declared the method's return type, as {@link ReturnTypes} gives it
   * @throws DamagedValueException if the value would not come back equal
   */
  byte[] encode(Object value, ResolvableType declared) throws IOException;

  /** Decodes an entry, which any method of the cache may have stored. */
  Object decode(byte[] bytes, ResolvableType declared) throws IOException;

  /** Adapts the application's own codec, which is trusted to keep all that matters of a value. */
  static ValueCodec of(Codec<Object> own) {
    return new ValueCodec() {
      @Override
      public byte[] encode(Object value, ResolvableType declared) throws IOException {
        return own.encode(value);
      }

      @Override
      public Object decode(byte[] bytes, ResolvableType declared) throws IOException {
        return own.decode(bytes);
      }
    };
  }
}
