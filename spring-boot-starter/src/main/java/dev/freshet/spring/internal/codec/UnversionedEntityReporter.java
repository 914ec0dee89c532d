package dev.freshet.spring.internal.codec;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Warns once of each JPA entity that a cached method returns and that has no {@code @Version}. It
 * needs no JPA classes. Thread-safe.
 */
final class UnversionedEntityReporter {
  private static final Logger log = LoggerFactory.getLogger(UnversionedEntityReporter.class);

  private final Set<Class<?>> reported = ConcurrentHashMap.newKeySet();

  /** Checks the classes that a method's return type declares. */
  void check(Method method, Set<Class<?>> declared) {
    for (Class<?> type : declared) {
      if (isUnversionedEntity(type) && reported.add(type)) {
        log.warn(
            "{} caches the entity {}, which has no @Version. Saving a cached one can undo another"
                + " writer's change. Cache a record instead, or add a @Version.",
            ClassUtils.getQualifiedMethodName(method),
            type.getName());
      }
    }
  }

  static boolean isUnversionedEntity(Class<?> type) {
    return has(type, "jakarta.persistence.Entity")
        && !has(type, "org.hibernate.annotations.Immutable")
        && Stream.<AnnotatedElement>concat(
                ClassShapes.fieldsOf(type).stream(),
                Stream.of(ReflectionUtils.getAllDeclaredMethods(type)))
            .noneMatch(member -> has(member, "jakarta.persistence.Version"));
  }

  private static boolean has(AnnotatedElement element, String annotation) {
    return Stream.of(element.getDeclaredAnnotations())
        .anyMatch(each -> each.annotationType().getName().equals(annotation));
  }
}
