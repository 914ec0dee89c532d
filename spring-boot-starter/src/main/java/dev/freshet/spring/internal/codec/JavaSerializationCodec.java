package dev.freshet.spring.internal.codec;

import static java.io.ObjectStreamConstants.STREAM_MAGIC;
import static java.io.ObjectStreamConstants.STREAM_VERSION;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.Externalizable;
import java.io.IOException;
import java.io.InvalidClassException;
import java.io.NotSerializableException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ConfigurableObjectInputStream;
import org.springframework.util.ReflectionUtils;

/**
 * Java serialization, for the values that JSON cannot hold, and for entries of earlier releases.
 * Whoever can write to Redis chooses the bytes. So decoding accepts only the classes in {@link
 * DeserializationAllowList}, and limits depth and array sizes.
 */
public final class JavaSerializationCodec {
  private static final int MAX_DEPTH = 500;

  /**
   * Limits an array's length by the size of the stream. A hash table allocates an array that is
   * several times as long as its list of entries.
   */
  private static final int MAX_ELEMENTS_PER_BYTE = 8;

  private final @Nullable ClassLoader classes;
  private final DeserializationAllowList allowList;

  JavaSerializationCodec(@Nullable ClassLoader classes, DeserializationAllowList allowList) {
    this.classes = classes;
    this.allowList = allowList;
  }

  public static boolean isFormatOf(byte[] bytes) {
    ByteBuffer header = ByteBuffer.wrap(bytes);
    return bytes.length >= 4
        && header.getShort() == STREAM_MAGIC
        && header.getShort() == STREAM_VERSION;
  }

  byte[] encode(Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out =
        new ObjectOutputStream(bytes) {
          @Override
          protected void annotateClass(Class<?> type) throws IOException {
            requireNoLostFields(type);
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

  Object decode(byte[] bytes) throws IOException {
    Set<Class<?>> described = new HashSet<>();
    try (ObjectInputStream in =
        new ConfigurableObjectInputStream(new ByteArrayInputStream(bytes), classes) {
          @Override
          protected Class<?> resolveClass(ObjectStreamClass stored)
              throws IOException, ClassNotFoundException {
            Class<?> type = requireSameFields(super.resolveClass(stored), stored);
            described.add(type);
            return type;
          }
        }) {
      // The stream starts with the JVM-wide filter, which must still apply.
      in.setObjectInputFilter(
          ObjectInputFilter.merge(next -> check(next, bytes.length), in.getObjectInputFilter()));
      Object value = in.readObject();
      requireNoNewSuperclass(described);
      return value;
    } catch (ClassNotFoundException e) {
      throw new IOException(e);
    }
  }

  /** Java silently leaves out the fields of a superclass that is not serializable. */
  private static void requireNoLostFields(Class<?> type) throws NotSerializableException {
    if (!Serializable.class.isAssignableFrom(type)
        || Externalizable.class.isAssignableFrom(type)
        || ReflectionUtils.findMethod(type, "writeObject", ObjectOutputStream.class) != null) {
      return;
    }
    for (Field field : ClassShapes.fieldsOf(type)) {
      if (!ClassShapes.isTransient(field)
          && !Serializable.class.isAssignableFrom(field.getDeclaringClass())) {
        throw new NotSerializableException(field.getDeclaringClass().getName());
      }
    }
  }

  /**
   * Under a fixed {@code serialVersionUID}, Java would leave a new field unset. A class that is not
   * allowed is left to the filter, because looking into it would run its code.
   */
  private Class<?> requireSameFields(Class<?> type, ObjectStreamClass stored)
      throws InvalidClassException {
    ObjectStreamClass current =
        ClassShapes.isFromJdk(type) || type.isArray() || !allowList.includes(type)
            ? null
            : ObjectStreamClass.lookup(type);
    if (current != null
        && !Arrays.toString(current.getFields()).equals(Arrays.toString(stored.getFields()))) {
      throw new InvalidClassException(type.getName(), "its fields have changed");
    }
    return type;
  }

  /** Java would leave the fields of a superclass unset that the stream does not describe. */
  private static void requireNoNewSuperclass(Set<Class<?>> described) throws InvalidClassException {
    for (Class<?> type : described) {
      Class<?> parent = type.getSuperclass();
      if (parent != null
          && Serializable.class.isAssignableFrom(parent)
          && !Proxy.isProxyClass(type)
          && !described.contains(parent)) {
        throw new InvalidClassException(type.getName(), "its superclass has changed");
      }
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
