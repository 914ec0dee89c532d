package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An item of {@code depends-on}, made in code. See {@link FreshetSettings}. */
public final class DependencySettings {
  private final Map<String, Object> section = new LinkedHashMap<>();

  DependencySettings(String table) {
    set("table", table);
  }

  /** Names the table's columns that hold the cache's key. */
  public DependencySettings key(String... columns) {
    return set("key", List.of(columns));
  }

  /** Sets the query that turns a changed row into keys. It has {@code :name} for a column. */
  public DependencySettings via(String sql) {
    return set("via", sql);
  }

  /** Names the only columns that the values are made of. */
  public DependencySettings columns(String... columns) {
    return set("columns", List.of(columns));
  }

  Map<String, Object> section() {
    return section;
  }

  private DependencySettings set(String setting, Object value) {
    section.put(setting, requireNonNull(value, setting));
    return this;
  }
}
