package dev.freshet.cdc.check;

import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A {@code via} query, as the server understands it.
 *
 * @param key its result's columns, in the order of the cache's key
 * @param reads the tables that it names
 */
public record ViaQuery(
    InvalidationPlan.ViaStatement statement,
    List<? extends CatalogColumn> key,
    List<TableName> reads) {

  /** Returns the columns of the changed row that the query uses, each once. */
  public static List<String> parametersOf(TableDependency.ViaMapping via) {
    return via.query().parameters().stream().distinct().toList();
  }

  /** Columns that are named like the key's parts count by name, and others by position. */
  public static List<Integer> order(List<String> labels, List<String> cacheKey)
      throws SQLException {
    if (labels.size() != cacheKey.size()) {
      throw new SQLException("it returns " + labels + ", and the key is " + cacheKey);
    }
    return labels.containsAll(cacheKey)
        ? cacheKey.stream().map(labels::indexOf).toList()
        : IntStream.range(0, labels.size()).boxed().toList();
  }
}
