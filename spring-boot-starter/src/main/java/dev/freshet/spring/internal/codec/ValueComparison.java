package dev.freshet.spring.internal.codec;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Compares a value with its decoded copy, field by field. It does not rely on the application's
 * {@code equals}, which often looks only at an id or at a list's elements. One of the JDK's lists,
 * sets or maps may come back as another with the same elements in the same order.
 */
final class ValueComparison {
  private static final int MAX_DEPTH = 500;

  private final boolean strict;

  /** The pairs that have been reached, so that a cycle ends. */
  private final IdentityHashMap<Object, Object> reached = new IdentityHashMap<>();

  private int depth;

  private ValueComparison(boolean strict) {
    this.strict = strict;
  }

  /** Throws if the copy differs in any field. */
  static void requireSame(Object value, @Nullable Object copy) throws DamagedValueException {
    new ValueComparison(/* strict= */ true).compare(value, copy, value.getClass().getName());
  }

  /**
   * Like {@link #requireSame}, but accepts the loss of a {@code transient} field, and of shared
   * identity.
   */
  static void requireSameState(Object value, @Nullable Object copy) throws DamagedValueException {
    new ValueComparison(/* strict= */ false).compare(value, copy, value.getClass().getName());
  }

  @SuppressWarnings("ReferenceEquality") // It looks for objects that were reached before.
  private void compare(@Nullable Object value, @Nullable Object copy, String place)
      throws DamagedValueException {
    if (value == null || copy == null) {
      require(value == copy, place);
    } else if (value != copy && reached.get(value) != copy) {
      // An object that stands in two places comes back as two, which only its own equals can hide.
      require(reached.put(value, copy) == null || !strict || hasEquals(value.getClass()), place);
      require(++depth <= MAX_DEPTH, place);
      compareObjects(value, copy, place);
      depth--;
    }
  }

  private void compareObjects(Object value, Object copy, String place)
      throws DamagedValueException {
    Class<?> type = value.getClass();
    boolean container = value instanceof Collection || value instanceof Map;
    boolean replaceable =
        container
            && (ClassShapes.isFromJdk(type)
                || type.getName().startsWith("org.hibernate.collection."));
    require(replaceable || type == copy.getClass(), place);
    if (value instanceof Collection<?> items) {
      compareCollections(items, copy, place);
    } else if (value instanceof Map<?, ?> map) {
      compareMaps(map, copy, place);
    } else if (value instanceof Object[] array) {
      compareInOrder(Arrays.asList(array), Arrays.asList((Object[]) copy), place);
    } else if (value instanceof Optional<?> optional) {
      compare(optional.orElse(null), ((Optional<?>) copy).orElse(null), place);
    } else if (extendsJdkState(type)) {
      require(Objects.deepEquals(value, copy), place);
    }
    if (!replaceable) {
      compareFields(value, copy);
    }
  }

  private void compareFields(Object value, Object copy) throws DamagedValueException {
    for (Field field : ClassShapes.fieldsOf(value.getClass())) {
      if (strict || !ClassShapes.isTransient(field)) {
        String place = field.getDeclaringClass().getName() + "." + field.getName();
        require(field.trySetAccessible(), place);
        compare(
            ReflectionUtils.getField(field, value), ReflectionUtils.getField(field, copy), place);
      }
    }
  }

  private void compareCollections(Collection<?> items, Object copy, String place)
      throws DamagedValueException {
    require(
        copy instanceof Collection
            && (!(items instanceof List) || copy instanceof List)
            && (!(items instanceof Set) || copy instanceof Set)
            && (!(items instanceof Queue)
                || items instanceof List
                || items.getClass() == copy.getClass())
            && (!(items instanceof SortedSet<?> sorted)
                || (copy instanceof SortedSet<?> other
                    && Objects.equals(sorted.comparator(), other.comparator()))),
        place);
    Collection<?> copied = (Collection<?>) copy;
    require(!(items instanceof Set) || findsOtherCase(items) == findsOtherCase(copied), place);
    if (items instanceof Set<?> set
        && !(items instanceof LinkedHashSet)
        && !(items instanceof SortedSet)
        && set.equals(copy)) {
      // The order means nothing here, so each element is compared with the one that equals it.
      Map<Object, Object> counterparts = new HashMap<>();
      copied.forEach(item -> counterparts.put(item, item));
      copied = items.stream().map(counterparts::get).toList();
    }
    compareInOrder(items, copied, place);
  }

  private void compareMaps(Map<?, ?> map, Object copy, String place) throws DamagedValueException {
    require(
        copy instanceof Map
            && (!(map instanceof SortedMap<?, ?> sorted)
                || (copy instanceof SortedMap<?, ?> other
                    && Objects.equals(sorted.comparator(), other.comparator()))),
        place);
    Map<?, ?> copied = (Map<?, ?>) copy;
    require(findsOtherCase(map.keySet()) == findsOtherCase(copied.keySet()), place);
    if (map instanceof LinkedHashMap || !map.keySet().equals(copied.keySet())) {
      compareInOrder(map.keySet(), copied.keySet(), place);
      compareInOrder(map.values(), copied.values(), place);
    } else {
      compareInOrder(map.values(), map.keySet().stream().map(copied::get).toList(), place);
    }
  }

  private void compareInOrder(Collection<?> items, Collection<?> copied, String place)
      throws DamagedValueException {
    require(items.size() == copied.size(), place);
    Iterator<?> copies = copied.iterator();
    for (Object item : items) {
      compare(item, copies.next(), place);
    }
  }

  /** An unmodifiable view hides that its map or set ignores case. */
  private static boolean findsOtherCase(Collection<?> keys) {
    return keys.stream()
        .filter(String.class::isInstance)
        .map(String.class::cast)
        .allMatch(
            key ->
                keys.contains(key.toUpperCase(Locale.ROOT))
                    && keys.contains(key.toLowerCase(Locale.ROOT)));
  }

  private static boolean hasEquals(Class<?> type) {
    return type.isArray()
        || ClassUtils.getMethod(type, "equals", Object.class).getDeclaringClass() != Object.class;
  }

  /** Whether an object has state within the JDK's classes, whose fields cannot be read. */
  private static boolean extendsJdkState(Class<?> type) {
    Class<?> jdk = type;
    while (!ClassShapes.isFromJdk(jdk)) {
      jdk = requireNonNull(jdk.getSuperclass());
    }
    return type.isArray() || (jdk != Object.class && jdk != Record.class);
  }

  private static void require(boolean same, String place) throws DamagedValueException {
    if (!same) {
      throw new DamagedValueException(place + " would come back changed");
    }
  }
}
