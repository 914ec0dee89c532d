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

/** A database's catalog at about one moment. It looks each table up once. */
public interface TableCatalog {
  /** Takes a name as the settings give it. */
  Optional<? extends CatalogTable> find(TableName name) throws SQLException;

  /** Returns the tables that a user would think of, named as the settings would name them. */
  List<TableName> all() throws SQLException;

  /** Throws if the server refuses the query. */
  QueryAnalysis read(NamedParameterQuery query) throws SQLException;

  /** Throws if the server refuses the query. The table must have a column for each parameter. */
  ViaQuery describe(TableDependency.ViaMapping via, CatalogTable table, List<String> cacheKey)
      throws SQLException;

  /** Runs checks with unqualified names meaning what they will in this cache's {@code via}. */
  default <T> T resolvingAsVia(CacheSettings cache, SqlConnection.SqlWork<T> work)
      throws SQLException {
    return work.run();
  }

  /** Returns those of these names that are functions which may read a table. */
  List<String> opaqueFunctions(List<String> names) throws SQLException;

  /**
   * Returns the sources of the users' own functions that have these names, or that implement
   * operators with these names.
   *
   * @param words those of the calling text, of which some may be the functions' schemas
   */
  default List<StoredRoutine> routines(List<String> names, Set<String> words) throws SQLException {
    return List.of();
  }

  /** Whether a refusal is for want of a right. */
  boolean isDenial(SQLException refusal);

  /** Whether a query that was refused here may well work when it is loaded. */
  boolean isUndecided(SQLException refusal);

  /** Whether a query must compare a folded key under {@code lower()}. */
  boolean foldsByFunction();

  /** Returns those of these tables that a cache does not depend on. */
  default List<TableName> undeclared(List<TableName> read, CacheSettings cache)
      throws SQLException {
    Set<TableName> declared = new HashSet<>();
    for (TableDependency dependency : cache.dependencies()) {
      find(dependency.table()).ifPresent(table -> declared.addAll(table.family()));
    }
    return read.stream().filter(table -> !declared.contains(table)).toList();
  }
}
