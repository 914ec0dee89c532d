package dev.freshet.spring.internal.codec;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.type.TypeFactory;
import dev.freshet.core.TextDigest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidClassException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * Stores a value as JSON, by its method's return type. An entry begins with a digest of that type
 * and of the fields of its classes, so a changed class is never filled from old bytes. The layout
 * is in docs/formats.md.
 */
final class TypedJsonCodec implements ValueCodec {
  /** No text and no Java serialization begins like this. The last byte is the format's version. */
  private static final byte[] PREFIX = {0, 'J', 1};

  private static final int HEADER_BYTES = PREFIX.length + Long.BYTES;

  /** Deeper type arguments are left open, because a type may be bounded by itself. */
  private static final int MAX_TYPE_DEPTH = 8;

  private final JsonMapper mapper;
  private final Map<ResolvableType, JsonBinding> byType = new ConcurrentHashMap<>();
  private final Map<Long, JsonBinding> byDigest = new ConcurrentHashMap<>();

  /**
   * Jackson writes a root by its declared type alone, which would hide a lazy collection. A field
   * is written by its own class.
   */
  private record JsonRoot<T>(T value) {}

  private record JsonBinding(JavaType type, long digest, ObjectReader reader, ObjectWriter writer) {
    byte[] write(Object value) throws IOException {
      // Unlike writeValueAsBytes, this passes a refusal on as it is.
      ByteArrayOutputStream json = new ByteArrayOutputStream();
      writer.writeValue(json, new JsonRoot<>(value));
      return json.toByteArray();
    }

    Object read(byte[] bytes, int from) throws IOException {
      return requireNonNull(
          reader.<JsonRoot<?>>readValue(bytes, from, bytes.length - from).value());
    }
  }

  TypedJsonCodec(@Nullable ClassLoader classes, DeserializationAllowList allowList) {
    this.mapper = FieldJsonMapper.build(classes, allowList);
  }

  static boolean isFormatOf(byte[] bytes) {
    return bytes.length > HEADER_BYTES
        && Arrays.equals(bytes, 0, PREFIX.length, PREFIX, 0, PREFIX.length);
  }

  @Override
  public byte[] encode(Object value, ResolvableType declared) throws IOException {
    JsonBinding binding = bindingOf(declared);
    byte[] json = binding.write(value);
    ValueComparison.requireSame(value, binding.read(json, 0));
    return ByteBuffer.allocate(HEADER_BYTES + json.length)
        .put(PREFIX)
        .putLong(binding.digest())
        .put(json)
        .array();
  }

  /**
   * Another method's entry is read by that method's type, if this process has seen it and it fits.
   */
  @Override
  public Object decode(byte[] bytes, ResolvableType declared) throws IOException {
    JavaType wanted = bindingOf(declared).type();
    JsonBinding stored = byDigest.get(ByteBuffer.wrap(bytes).getLong(PREFIX.length));
    if (stored == null || !(stored.type().isJavaLangObject() || fits(stored.type(), wanted))) {
      throw new InvalidClassException("the entry was stored for another type, or for other fields");
    }
    return stored.read(bytes, HEADER_BYTES);
  }

  private static boolean fits(JavaType stored, JavaType wanted) {
    JavaType asWanted = stored.findSuperType(wanted.getRawClass());
    return wanted.isJavaLangObject()
        || stored.equals(wanted)
        || (asWanted != null
            && IntStream.range(0, wanted.containedTypeCount())
                .allMatch(i -> fits(asWanted.containedTypeOrUnknown(i), wanted.containedType(i))));
  }

  private JsonBinding bindingOf(ResolvableType declared) {
    return byType.computeIfAbsent(
        declared,
        same -> {
          JavaType type = javaTypeOf(declared, MAX_TYPE_DEPTH);
          long digest = TextDigest.hash(type.toCanonical() + " " + ClassShapes.digestOf(declared));
          JavaType root = mapper.getTypeFactory().constructParametricType(JsonRoot.class, type);
          return byDigest.computeIfAbsent(
              digest,
              absent ->
                  new JsonBinding(type, digest, mapper.readerFor(root), mapper.writerFor(root)));
        });
  }

  private JavaType javaTypeOf(ResolvableType type, int depthLeft) {
    TypeFactory types = mapper.getTypeFactory();
    if (type.isArray()) {
      return types.constructArrayType(javaTypeOf(type.getComponentType(), depthLeft));
    }
    return depthLeft == 0 || !type.hasGenerics()
        ? types.constructType(type.toClass())
        : types.constructParametricType(
            type.toClass(),
            Stream.of(type.getGenerics())
                .map(each -> javaTypeOf(each, depthLeft - 1))
                .toArray(JavaType[]::new));
  }
}
