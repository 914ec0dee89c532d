package dev.freshet.cdc.check;

import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** A table, or something that only looks like one. */
public interface CatalogTable {
  /** Returns the name with its schema. */
  TableName name();

  /** Returns its own name, and those of any partitions. */
  List<TableName> family();

  /** Returns the names of its columns, in order. */
  List<String> columnNames();

  /** Finds a column as the database would. */
  Optional<? extends CatalogColumn> column(String name);

  /** Empty if it has none. */
  List<String> primaryKey();

  /** Whether no two rows agree in these columns, of which one may be {@code lower(name)}. */
  boolean isUnique(List<String> columns);

  /** Notes what keeps a cache from depending on it, and returns whether it is a table at all. */
  boolean vet(CacheSettings cache, CacheFindings findings);

  /**
   * Returns a route for each table of the log whose changes reach these rows, and notes the cost.
   */
  List<InvalidationPlan.Route> routes(KeyLead lead, CacheFindings findings) throws SQLException;

  /**
   * How a dependency's own rows lead to keys.
   *
   * @param watched the columns whose change counts; empty for all
   */
  record KeyLead(
      TableDependency dependency,
      InvalidationPlan.RouteAction way,
      List<String> columns,
      List<String> watched) {}
}
