package dev.freshet.client.internal.key;

import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * Makes an application's key from canonical parts: the reverse of {@link ApplicationKeySplitter}.
 */
final class ApplicationKeyBuilder {
  private static final JsonMapper TEXT =
      JsonMapper.builder().addModule(new JavaTimeModule()).build();

  private ApplicationKeyBuilder() {}

  /** Builds a key. The message of a failure quotes no part, because the parts are row data. */
  static <K> K compose(Class<K> type, List<String> columns, List<String> parts) {
    if (type == List.class) {
      return type.cast(parts);
    }
    try {
      return type.isRecord() ? record(type, columns, parts) : value(type, parts.get(0));
    } catch (ReflectiveOperationException
        | IllegalArgumentException
        | IndexOutOfBoundsException e) {
      throw new IllegalArgumentException("a key of " + columns + " makes no " + type.getName());
    }
  }

  private static <K> K record(Class<K> type, List<String> columns, List<String> parts)
      throws ReflectiveOperationException {
    RecordComponent[] components = type.getRecordComponents();
    Object[] values = new Object[components.length];
    for (int i = 0; i < values.length; i++) {
      String part = parts.get(ApplicationKeySplitter.indexOf(components[i].getName(), i, columns));
      values[i] = value(components[i].getType(), part);
    }
    Constructor<K> constructor =
        type.getDeclaredConstructor(
            Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
    constructor.setAccessible(true);
    return constructor.newInstance(values);
  }

  private static <T> T value(Class<T> type, String part) {
    return type == byte[].class
        ? type.cast(HexFormat.of().parseHex(part.substring("\\x".length())))
        : TEXT.convertValue(part, type);
  }
}
