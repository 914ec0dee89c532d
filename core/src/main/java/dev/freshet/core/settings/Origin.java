package dev.freshet.core.settings;

/** Where a cache's values come from. */
public sealed interface Origin {
  /** One row of a table, as a JSON object. */
  record Row(TableName table) implements Origin {}

  /** The rows of a query, as a JSON array. */
  record Rows(Query query) implements Origin {}

  /** Whatever the application's loader returns. */
  record Application() implements Origin {}

  /** Another program, which keeps them under keys of its own. */
  record Foreign(KeyTemplate template) implements Origin {}
}
