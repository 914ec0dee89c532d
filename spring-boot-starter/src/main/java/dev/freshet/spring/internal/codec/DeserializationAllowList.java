package dev.freshet.spring.internal.codec;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The classes that a value from Redis may be made of: common values and collections, the
 * application's own classes, classes that a cached method's return type declares, and classes that
 * this process has itself serialized.
 *
 * <p>Thanks to the last group, no other class needs a setting. An entry with such a class is
 * rejected and loaded again once, and can be read from then on.
 */
public final class DeserializationAllowList {
  private static final Set<String> COMMON_PACKAGES =
      Set.of(
          "java.math",
          "java.time",
          "java.time.chrono",
          "java.time.zone",
          "java.util",
          "java.util.concurrent",
          "java.util.concurrent.atomic",
          "java.util.concurrent.locks",
          "org.hibernate.collection.spi",
          "org.hibernate.proxy",
          "org.hibernate.proxy.pojo.bytebuddy",
          "org.springframework.data.domain");
  private static final Set<String> COMMON_CLASSES =
      Set.of(
          "java.lang.Boolean",
          "java.lang.Byte",
          "java.lang.Character",
          "java.lang.Double",
          "java.lang.Enum",
          "java.lang.Float",
          "java.lang.Integer",
          "java.lang.Long",
          "java.lang.Number",
          "java.lang.Object",
          "java.lang.Short",
          "java.lang.String",
          "java.net.URI",
          "java.sql.Date",
          "java.sql.Time",
          "java.sql.Timestamp",
          "sun.util.calendar.ZoneInfo",
          "org.springframework.util.LinkedCaseInsensitiveMap",
          "org.springframework.util.LinkedCaseInsensitiveMap$1",
          "org.springframework.util.LinkedMultiValueMap",
          "org.springframework.util.MultiValueMapAdapter");

  private final List<String> applicationPrefixes;
  private final Set<Class<?>> classes = ConcurrentHashMap.newKeySet();

  public DeserializationAllowList(List<String> applicationPackages) {
    this.applicationPrefixes = applicationPackages.stream().map(name -> name + ".").toList();
  }

  boolean includes(Class<?> type) {
    if (type.isArray()) {
      // An array runs no code, and each of its elements is checked.
      return true;
    }
    return type.isPrimitive()
        || classes.contains(type)
        || COMMON_CLASSES.contains(type.getName())
        || COMMON_PACKAGES.contains(type.getPackageName())
        || applicationPrefixes.stream().anyMatch(type.getName()::startsWith);
  }

  void add(Class<?> type) {
    classes.add(type);
  }
}
