package dev.freshet.core.settings;

import java.util.List;
import java.util.Set;

/**
 * A table that a cache's values are read from.
 *
 * @param key which of its columns hold the cache's key
 * @param orFlush whether to flush on an update or delete whose old key the database does not log
 */
public record Dependency(TableName table, Key key, boolean orFlush) {
  /** Where a changed row holds the cache's key. */
  public sealed interface Key {}

  /** In these columns, in the order of the cache's key. */
  public record Columns(List<String> names) implements Key {}

  /** In the table's primary key. */
  public record PrimaryKey() implements Key {}

  /** Nowhere: any change flushes the cache. */
  public record NoKey() implements Key {}

  static Dependency read(Setting item, List<String> cacheKey) {
    if (!item.isSection()) {
      throw item.problem(
          "expected {table: NAME, key: [COLUMN]}, or {table: NAME} to flush on any change");
    }
    item.allowing("table", "key", "or-flush");
    Dependency dependency = read(item, new NoKey());
    if (dependency.key instanceof Columns columns && columns.names().size() != cacheKey.size()) {
      throw item.get("key")
          .problem("expected one column for each part of the cache's key " + cacheKey);
    }
    return dependency;
  }

  static Dependency read(Setting section, Key defaultKey) {
    return new Dependency(
        section.get("table").parse(TableName::parse),
        section.get("key").<Key>orElse(key -> new Columns(names(key)), defaultKey),
        section.get("or-flush").orElse(Scalars::flag, false));
  }

  static List<String> names(Setting list) {
    List<String> names = list.items().stream().map(Setting::text).toList();
    if (names.isEmpty()) {
      throw list.problem("missing; name the parts of the key, as in [album_id]");
    }
    if (Set.copyOf(names).size() < names.size()) {
      throw list.problem("names a column twice");
    }
    if (names.size() == 1 && names.get(0).contains(",")) {
      throw list.problem("put brackets around several columns: [" + names.get(0) + "]");
    }
    return names;
  }
}
