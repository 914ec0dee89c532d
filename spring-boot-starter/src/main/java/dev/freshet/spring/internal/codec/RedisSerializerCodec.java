package dev.freshet.spring.internal.codec;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.util.ByteUtils;

/**
 * Writes with the serializer that the application chose for Spring Data Redis, unless that would
 * damage the value.
 *
 * @param earlier reads entries that were stored before Freshet knew of this serializer; null if
 *     there can be none
 */
public record RedisSerializerCodec(
    SerializationPair<Object> pair, @Nullable DefaultValueCodec earlier) implements ValueCodec {
  @Override
  public byte[] encode(Object value, ResolvableType declared) throws IOException {
    byte[] bytes = ByteUtils.getBytes(pair.write(value));
    ValueComparison.requireSameState(value, pair.read(ByteBuffer.wrap(bytes)));
    return bytes;
  }

  @Override
  public Object decode(byte[] bytes, ResolvableType declared) throws IOException {
    return earlier != null && DefaultValueCodec.isFormatOf(bytes)
        ? earlier.decode(bytes, declared)
        : requireNonNull(pair.read(ByteBuffer.wrap(bytes)));
  }
}
