package dev.freshet.spring.internal.codec;

import static java.io.ObjectStreamConstants.STREAM_MAGIC;
import static java.io.ObjectStreamConstants.STREAM_VERSION;

import dev.freshet.client.Codec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ConfigurableObjectInputStream;

/**
 * Java serialization, which is the default of Spring Data Redis too. Whoever can write to Redis
 * chooses the bytes. So decoding accepts only the classes in {@link DeserializationAllowList}, and
 * limits depth and array sizes.
 */
public final class JavaSerializationCodec implements Codec<Object> {
  private static final int MAX_DEPTH = 500;

  /**
   * Limits an array's length by the size of the stream. A hash table allocates an array that is
   * several times as long as its list of entries.
   */
  private static final int MAX_ELEMENTS_PER_BYTE = 8;

  private final @Nullable ClassLoader classes;
  private final DeserializationAllowList allowList;

  public JavaSerializationCodec(@Nullable ClassLoader classes, DeserializationAllowList allowList) {
    this.classes = classes;
    this.allowList = allowList;
  }

  public static boolean isFormatOf(byte[] bytes) {
    ByteBuffer header = ByteBuffer.wrap(bytes);
    return bytes.length >= 4
        && header.getShort() == STREAM_MAGIC
        && header.getShort() == STREAM_VERSION;
  }

  @Override
  public byte[] encode(Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out =
        new ObjectOutputStream(bytes) {
          @Override
          protected void annotateClass(Class<?> type) {
            allowList.add(type);
          }

          @Override
          protected void annotateProxyClass(Class<?> type) {
            allowList.add(type);
            for (Class<?> implemented : type.getInterfaces()) {
              allowList.add(implemented);
            }
          }
        }) {
      out.writeObject(value);
    }
    return bytes.toByteArray();
  }

  @Override
  public Object decode(byte[] bytes) throws IOException {
    try (ObjectInputStream in =
        new ConfigurableObjectInputStream(new ByteArrayInputStream(bytes), classes)) {
      // The stream starts with the JVM-wide filter, which must still apply.
      in.setObjectInputFilter(
          ObjectInputFilter.merge(next -> check(next, bytes.length), in.getObjectInputFilter()));
      return in.readObject();
    } catch (ClassNotFoundException e) {
      throw new IOException(e);
    }
  }

  private ObjectInputFilter.Status check(ObjectInputFilter.FilterInfo next, int size) {
    boolean allowed =
        next.depth() <= MAX_DEPTH
            && next.arrayLength() <= (long) MAX_ELEMENTS_PER_BYTE * size
            && (next.serialClass() == null || allowList.includes(next.serialClass()));
    return allowed ? ObjectInputFilter.Status.ALLOWED : ObjectInputFilter.Status.REJECTED;
  }
}
