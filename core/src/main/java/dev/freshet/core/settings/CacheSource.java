package dev.freshet.core.settings;

/** Where a cache's values come from. */
public sealed interface CacheSource {
  /** One row of a table, as a JSON object. */
  record TableRow(TableName table) implements CacheSource {}

  /** The rows of a query, as a JSON array. */
  record QueryRows(NamedParameterQuery query) implements CacheSource {}

  /** Whatever the application's loader returns. */
  record ApplicationLoader() implements CacheSource {}

  /** Whatever the application's loader returns, with dependencies that its SQL shows. */
  record ObservedLoader() implements CacheSource {}

  /** Another program, which caches the values under its own Redis keys; see {@link EvictRule}. */
  record ExternalKeys(KeyTemplate template) implements CacheSource {}
}
