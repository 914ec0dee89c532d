package dev.freshet.cdc.database;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.TableName;
import java.util.List;

/** How changes to tables become invalidations of one cache. */
public record Plan(KeyShape shape, List<Route> routes) {
  /**
   * One table, under the name that its changes carry.
   *
   * @param columns those that hold the key; empty if any change flushes the cache
   * @param oldKeyLogged whether updates and deletes show what those columns held before
   */
  public record Route(TableName table, List<String> columns, boolean oldKeyLogged) {}
}
