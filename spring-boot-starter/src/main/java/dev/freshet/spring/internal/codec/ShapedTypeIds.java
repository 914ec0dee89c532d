package dev.freshet.spring.internal.codec;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.DatabindContext;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.jsontype.impl.TypeIdResolverBase;
import java.io.IOException;
import java.io.InvalidClassException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * Names a value's class where the declared type does not tell it. A name carries a digest of the
 * class's fields, and is resolved only if the class is allowed and unchanged.
 */
final class ShapedTypeIds extends TypeIdResolverBase {
  private static final long serialVersionUID = 1L;

  private final transient @Nullable ClassLoader classes;
  private final transient DeserializationAllowList allowList;
  private final transient Map<Class<?>, String> ids = new ConcurrentHashMap<>();
  private final transient Map<String, Class<?>> resolved = new ConcurrentHashMap<>();

  ShapedTypeIds(@Nullable ClassLoader classes, DeserializationAllowList allowList) {
    this.classes = classes;
    this.allowList = allowList;
  }

  @Override
  public String idFromValue(Object value) {
    return idFromValueAndType(value, value.getClass());
  }

  @Override
  public String idFromValueAndType(@Nullable Object value, Class<?> type) {
    Class<?> readAs =
        value instanceof Enum<?> constant ? constant.getDeclaringClass() : plainClassOf(type);
    allowList.add(elementClassOf(readAs));
    return idOf(readAs);
  }

  @Override
  public JavaType typeFromId(DatabindContext context, String id) throws IOException {
    Class<?> type = resolved.get(id);
    if (type == null) {
      type = load(id.replaceFirst("#.*", ""));
      if (!allowList.includes(elementClassOf(type)) || !idOf(type).equals(id)) {
        throw new InvalidClassException("the class is not allowed, or has changed");
      }
      resolved.put(id, type);
    }
    return context.constructType(type);
  }

  @Override
  public JsonTypeInfo.Id getMechanism() {
    return JsonTypeInfo.Id.CUSTOM;
  }

  private String idOf(Class<?> type) {
    return ids.computeIfAbsent(
        type,
        same ->
            ClassShapes.isFromJdk(type)
                ? type.getName()
                : type.getName()
                    + "#"
                    + Long.toHexString(ClassShapes.digestOf(ResolvableType.forClass(type))));
  }

  /** Loads a class without running its code. */
  private Class<?> load(String name) throws IOException {
    try {
      return Class.forName(name, /* initialize= */ false, classes);
    } catch (ClassNotFoundException | LinkageError e) {
      throw new IOException(e);
    }
  }

  /** In JSON, an array's elements need not name their class. */
  private static Class<?> elementClassOf(Class<?> type) {
    return type.isArray() ? elementClassOf(type.getComponentType()) : type;
  }

  /** Most of the JDK's collections cannot be constructed by name. */
  private static Class<?> plainClassOf(Class<?> type) {
    if (List.class.isAssignableFrom(type)) {
      return ArrayList.class;
    } else if (Set.class.isAssignableFrom(type)) {
      return LinkedHashSet.class;
    }
    return Map.class.isAssignableFrom(type) ? LinkedHashMap.class : type;
  }
}
