package dev.freshet.client.internal.near;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Currency;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a decoded value is deeply immutable, so that readers can share it. The check looks
 * at the object and not at its declared type, since a {@code List} may or may not be modifiable.
 * The near cache checks each value once, when it keeps the value. A value that cannot be proved
 * immutable counts as mutable.
 */
final class ImmutabilityChecker {
  /** Deeper values, and so any with a cycle, count as mutable. */
  private static final int MAX_DEPTH = 64;

  private static final Set<Class<?>> SCALARS =
      Set.of(
          String.class,
          Boolean.class,
          Character.class,
          Byte.class,
          Short.class,
          Integer.class,
          Long.class,
          Float.class,
          Double.class,
          BigInteger.class,
          BigDecimal.class,
          UUID.class,
          Locale.class,
          Currency.class,
          URI.class);

  /**
   * An unmodifiable view is enough, because the codec made the backing collection for this value
   * alone.
   */
  private static final Pattern UNMODIFIABLE =
      Pattern.compile(
          "java\\.util\\.(ImmutableCollections\\$|Collections\\$(Unmodifiable|Empty|Singleton)).*"
              + "|com\\.google\\.common\\.collect\\.(Regular|Singleton)Immutable(List|Set|Map|BiMap)");

  private static final ClassValue<TypeCheck> CHECKS =
      new ClassValue<>() {
        @Override
        protected TypeCheck computeValue(Class<?> type) {
          return checkFor(type);
        }
      };

  private interface TypeCheck {
    boolean passes(Object value, int depth);
  }

  private ImmutabilityChecker() {}

  static boolean isImmutable(Object value) {
    return isImmutable(value, 0);
  }

  private static boolean isImmutable(@Nullable Object value, int depth) {
    return value == null
        || (depth < MAX_DEPTH && CHECKS.get(value.getClass()).passes(value, depth + 1));
  }

  private static TypeCheck checkFor(Class<?> type) {
    if (SCALARS.contains(type)
        || Enum.class.isAssignableFrom(type)
        || (type.getPackageName().equals("java.time") && !type.isArray())) {
      return (value, depth) -> true;
    }
    if (type == Optional.class) {
      return (value, depth) -> isImmutable(((Optional<?>) value).orElse(null), depth);
    }
    if (UNMODIFIABLE.matcher(type.getName()).matches()) {
      return (value, depth) ->
          value instanceof Map<?, ?> map
              ? areImmutable(map.keySet(), depth) && areImmutable(map.values(), depth)
              : value instanceof Collection<?> elements && areImmutable(elements, depth);
    }
    return type.isArray() ? (value, depth) -> false : checkOfFields(type);
  }

  /**
   * Accepts a record, or any other class whose fields are all final, if the fields' values are
   * immutable too.
   */
  private static TypeCheck checkOfFields(Class<?> type) {
    List<Field> references = new ArrayList<>();
    for (Class<?> each = type; each != null; each = each.getSuperclass()) {
      for (Field field : each.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers())) {
          continue;
        }
        if (!Modifier.isFinal(field.getModifiers()) || !field.trySetAccessible()) {
          return (value, depth) -> false;
        }
        if (!field.getType().isPrimitive()) {
          references.add(field);
        }
      }
    }
    return (value, depth) -> {
      try {
        for (Field field : references) {
          if (!isImmutable(field.get(value), depth)) {
            return false;
          }
        }
        return true;
      } catch (IllegalAccessException e) {
        return false;
      }
    };
  }

  private static boolean areImmutable(Collection<?> values, int depth) {
    return values.stream().allMatch(each -> isImmutable(each, depth));
  }
}
