package dev.freshet.cdc.check;

import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A view of a database's catalog, for the checks. An instance looks each table up once and caches
 * the result, so it shows the catalog as of about one moment.
 */
public interface TableCatalog {
  /** Finds a table by its name as the settings give it. */
  Optional<? extends CatalogTable> find(TableName name) throws SQLException;

  /** Returns the user's own tables, named as the settings would name them. */
  List<TableName> all() throws SQLException;

  /** Analyzes a query without running it. Throws if the server refuses the query. */
  QueryAnalysis analyze(NamedParameterQuery query) throws SQLException;

  /**
   * Analyzes a {@code via} query. Throws if the server refuses the query. The table must have a
   * column for each parameter.
   */
  ViaQuery describe(TableDependency.ViaMapping via, CatalogTable table, List<String> cacheKey)
      throws SQLException;

  /**
   * Runs {@code work} with unqualified names resolving as they will in this cache's {@code via}
   * queries.
   */
  default <T> T withViaNameResolution(CacheSettings cache, SqlConnection.SqlWork<T> work)
      throws SQLException {
    return work.run();
  }

  /** Returns those of the given names that belong to functions which may read a table. */
  List<String> opaqueFunctions(List<String> names) throws SQLException;

  /**
   * Returns the sources of the user-defined functions that have these names, or that implement
   * operators with these names.
   *
   * @param words the words of the calling SQL, some of which may be the functions' schemas
   */
  default List<StoredRoutine> routines(List<String> names, Set<String> words) throws SQLException {
    return List.of();
  }

  /** Whether the server refused a statement because a privilege is missing. */
  boolean isPermissionDenied(SQLException refusal);

  /** Whether a query that the server refused during the check may still work in a client's load. */
  boolean isInconclusive(SQLException refusal);

  /** Whether a query must compare a folded key under {@code lower()}. */
  boolean foldsByFunction();

  /** Returns those of the given tables that the cache does not declare as dependencies. */
  default List<TableName> undeclared(List<TableName> read, CacheSettings cache)
      throws SQLException {
    Set<TableName> declared = new HashSet<>();
    for (TableDependency dependency : cache.dependencies()) {
      find(dependency.table()).ifPresent(table -> declared.addAll(table.namesWithPartitions()));
    }
    return read.stream().filter(table -> !declared.contains(table)).toList();
  }
}
