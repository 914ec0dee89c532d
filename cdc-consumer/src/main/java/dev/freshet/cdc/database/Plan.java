package dev.freshet.cdc.database;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.TableName;
import java.util.List;

/** How changes to tables become invalidations of one cache. */
public record Plan(KeyShape shape, List<Route> routes) {

  /**
   * One table, under the name that its changes carry.
   *
   * @param columns those that lead to keys
   * @param oldValuesLogged whether updates and deletes show what those columns held before
   * @param watched an update that changes none of these is ignored; empty if every update counts
   */
  public record Route(
      TableName table,
      Way way,
      List<String> columns,
      boolean oldValuesLogged,
      List<String> watched) {}

  /** How a route's columns lead to keys. */
  public sealed interface Way {}

  /** They are the key. */
  public record Direct() implements Way {}

  /**
   * They are the parameters of a query, which a {@link Snapshot} runs.
   *
   * @param statement in the database's own form
   */
  public record Via(String statement, int mostKeys) implements Way {}

  /** They do not: any change flushes the cache. */
  public record Flush() implements Way {}
}
