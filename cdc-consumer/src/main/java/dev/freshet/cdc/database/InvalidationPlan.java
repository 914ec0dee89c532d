package dev.freshet.cdc.database;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.List;

/** How changes to tables become invalidations of one cache. */
public record InvalidationPlan(KeyShape shape, List<Route> routes) {

  /**
   * One table, under the name that its changes carry.
   *
   * @param columns those that lead to keys
   * @param oldValuesLogged whether updates and deletes show what those columns held before
   * @param watched an update that changes none of these is ignored; empty if every update counts
   */
  public record Route(
      TableName table,
      RouteTrigger on,
      RouteAction way,
      List<String> columns,
      boolean oldValuesLogged,
      List<String> watched) {}

  /** Which of a table's changes a route follows. A foreign key passes only some on. */
  public enum RouteTrigger {
    ANY,
    DELETE,
    UPDATE
  }

  /** How a route's columns lead to keys. */
  public sealed interface RouteAction {}

  /** They are the key. */
  public record DirectRoute() implements RouteAction {}

  /** They are the parameters of a query, which a {@link DatabaseSnapshot} runs. */
  public record ViaRoute(ViaStatement statement, int mostKeys) implements RouteAction {}

  /** A {@code via} query in the database's own form. Two are equal if they do the same. */
  public interface ViaStatement {
    /**
     * Returns each key once, and stops at one key past the query's limit.
     *
     * @param rows the cells of the route's columns, each a text or NULL
     */
    List<List<LogEvent.Cell>> keys(SqlConnection sql, List<List<LogEvent.Cell>> rows)
        throws SQLException;
  }

  /**
   * They do not, so the cache is flushed.
   *
   * @param cause what follows the table's name in a message
   */
  public record FlushRoute(String cause) implements RouteAction {}
}
