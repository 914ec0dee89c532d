package dev.freshet.client.internal.key;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.freshet.client.SettingsException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits an application's key into its parts: a record by its components' names, and a list by
 * position.
 */
public final class ApplicationKeySplitter<K> {
  private static final String POSITION = "#";

  private final String cache;
  private final Class<K> type;
  private final Map<String, Method> accessors = new LinkedHashMap<>();

  /** A record's accessors in column order, for each list of columns that fits the record. */
  private final Map<List<String>, List<Method>> accessorsByColumns = new ConcurrentHashMap<>();

  ApplicationKeySplitter(String cache, Class<K> type) {
    this.cache = cache;
    this.type = type;
    if (type.isRecord()) {
      for (RecordComponent component : type.getRecordComponents()) {
        Method accessor = component.getAccessor();
        if (!accessor.trySetAccessible()) {
          throw new SettingsException(
              "The key " + type.getName() + " must be public, or its package open");
        }
        accessors.put(normalize(component.getName()), accessor);
      }
    }
  }

  /**
   * Returns the index of a column among a key's part names, or -1. If there is only one name, or
   * the names are positions such as {@code #1}, the column's position decides.
   */
  public static int indexOf(String column, int position, List<String> names) {
    if (names.size() == 1 || names.get(0).startsWith(POSITION)) {
      return position < names.size() ? position : -1;
    }
    return names.stream()
        .map(ApplicationKeySplitter::normalize)
        .toList()
        .indexOf(normalize(column));
  }

  /**
   * Returns names for a key's parts while its columns are unknown: a record's component names, or
   * else positions.
   */
  List<String> ownNames(K key) {
    if (type.isRecord()) {
      return List.copyOf(accessors.keySet());
    }
    int count = key instanceof List<?> list ? list.size() : 1;
    return IntStream.rangeClosed(1, Math.max(1, count))
        .mapToObj(position -> POSITION + position)
        .toList();
  }

  void requireFit(List<String> columns) {
    boolean fits;
    if (type.isRecord()) {
      fits =
          accessors.size() == columns.size()
              && (columns.size() == 1
                  || accessors
                      .keySet()
                      .equals(
                          columns.stream()
                              .map(ApplicationKeySplitter::normalize)
                              .collect(toSet())));
    } else {
      fits = columns.size() == 1 || List.class.isAssignableFrom(type);
    }
    if (!fits) {
      throw new SettingsException(
          "Cache '%s' has the key %s, which %s does not fit. Use a record with one component named like each."
              .formatted(cache, columns, type.getName()));
    }
  }

  /** Returns the key's values in the order of the columns. */
  List<?> values(K key, List<String> columns) {
    List<?> values;
    if (type.isRecord()) {
      values =
          accessorsByColumns.computeIfAbsent(columns, this::accessorsFor).stream()
              .map(accessor -> component(key, accessor))
              .toList();
    } else {
      requireFit(columns);
      values = key instanceof List<?> list ? new ArrayList<>(list) : Collections.singletonList(key);
    }
    if ((values.isEmpty() && !columns.isEmpty()) || values.contains(null)) {
      throw new IllegalArgumentException("every part of a key needs a value; NULL names no row");
    }
    return values;
  }

  private List<Method> accessorsFor(List<String> columns) {
    requireFit(columns);
    return columns.size() == 1
        ? List.copyOf(accessors.values())
        : columns.stream().map(column -> requireNonNull(accessors.get(normalize(column)))).toList();
  }

  private static @Nullable Object component(Object key, Method accessor) {
    try {
      return accessor.invoke(key);
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("cannot read " + accessor.getName() + " of the key", e);
    }
  }

  /** Normalizes a name, so that {@code track_id} and {@code trackId} are equal. */
  private static String normalize(String name) {
    return name.replace("_", "").toLowerCase(Locale.ROOT);
  }
}
