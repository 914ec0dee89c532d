package dev.freshet.core.settings;

import java.util.List;

/**
 * A table that a cache's values are read from.
 *
 * @param key how a changed row maps to the cache's keys
 * @param columns the columns that the cached values depend on; empty for all
 * @param orFlush whether to flush on an update or delete whose old key the database does not log
 */
public record TableDependency(
    TableName table, KeyMapping key, List<String> columns, boolean orFlush) {
  private static final int DEFAULT_MAX_KEYS = 10_000;

  /** How to find the cache keys that a changed row affects. */
  public sealed interface KeyMapping {}

  /**
   * The key is in these columns, in the order of the cache's key. A cache of a single value has no
   * columns here.
   */
  public record KeyColumns(List<String> names) implements KeyMapping {}

  /** The key is the table's primary key. */
  public record PrimaryKey() implements KeyMapping {}

  /**
   * The keys are the result of a {@code via} query, whose parameters are columns of the changed
   * row.
   *
   * @param maxKeys if one run of the query returns more keys than this, the cache is flushed
   *     instead
   */
  public record ViaMapping(NamedParameterQuery query, int maxKeys) implements KeyMapping {}

  /** The keys cannot be found, so any change flushes the cache. */
  public record NoKey() implements KeyMapping {}

  static TableDependency read(SettingNode item, List<String> cacheKey) {
    if (!item.isSection()) {
      throw item.problem(
          "expected {table: NAME, key: [COLUMN]}, or {table: NAME} to flush on any change");
    }
    item.allowing("table", "key", "via", "max-keys", "columns", "or-flush");
    SettingNode key = item.get("key");
    if (!key.isPresent()) {
      return read(item, cacheKey, cacheKey.isEmpty() ? new KeyColumns(List.of()) : new NoKey());
    }
    if (item.get("via").isPresent()) {
      throw item.get("via")
          .problem("cannot be combined with `key`. To use both, list the table twice.");
    }
    List<String> names = ScalarParsers.names(key);
    if (names.size() != cacheKey.size()) {
      throw key.problem(
          "expected one column for each part of the cache's key "
              + cacheKey
              + ". An argument that is not a column belongs in `vary`.");
    }
    return read(item, cacheKey, new KeyColumns(names));
  }

  /**
   * Reads every setting of an item except {@code key}. The mapping is {@code withoutVia} unless the
   * item has a {@code via} query.
   */
  static TableDependency read(SettingNode item, List<String> cacheKey, KeyMapping withoutVia) {
    if (item.get("max-keys").isPresent() && !item.get("via").isPresent()) {
      throw item.get("max-keys").problem("limits a `via` query, and there is none");
    }
    return new TableDependency(
        item.get("table").parse(TableName::parse),
        item.get("via").isPresent() ? via(item, cacheKey) : withoutVia,
        item.get("columns")
            .orElse(
                list -> nonEmptyNames(list, "leave it out to react to every column"), List.of()),
        item.get("or-flush").orElse(ScalarParsers::flag, false));
  }

  static TableDependency ofTableCache(SettingNode cache) {
    return read(
        cache,
        List.of(),
        cache
            .get("key")
            .<KeyMapping>orElse(
                key ->
                    new KeyColumns(
                        nonEmptyNames(
                            key, "leave it out for the primary key. For one value, use `query`.")),
                new PrimaryKey()));
  }

  private static ViaMapping via(SettingNode item, List<String> cacheKey) {
    SettingNode via = item.get("via");
    if (cacheKey.isEmpty()) {
      throw via.problem(
          "is not needed, because the cache has no key and any change invalidates its single value;"
              + " remove `via`");
    }
    NamedParameterQuery query = via.parse(NamedParameterQuery::parse);
    if (query.parameters().isEmpty()) {
      throw via.problem(
          "must use a column of the changed row, as in `where customer_id = :customer_id`");
    }
    return new ViaMapping(
        query,
        item.get("max-keys")
            .orElse(setting -> ScalarParsers.count(setting, 1_000_000), DEFAULT_MAX_KEYS));
  }

  private static List<String> nonEmptyNames(SettingNode list, String otherwise) {
    List<String> names = ScalarParsers.names(list);
    if (names.isEmpty()) {
      throw list.problem("names no column; " + otherwise);
    }
    return names;
  }
}
