package dev.freshet.cdc.postgres.catalog;

import static java.util.Objects.requireNonNull;

import dev.freshet.cdc.check.SetupProblem;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the tables whose rows an extension, such as Citus or TimescaleDB, keeps elsewhere. Such a
 * table looks ordinary and can be published, but its changes are in another server's log, or in
 * this server's log under other names.
 */
public final class ExtensionTableFinder {
  /**
   * An extension's catalog of the tables that it manages.
   *
   * @param condition SQL that is true if {@code own}, a row of that catalog, rules out the table
   *     {@code c}
   */
  private record Extension(TableName catalog, String condition, String effect, String fix) {}

  private static final List<Extension> EXTENSIONS =
      List.of(
          new Extension(
              new TableName("pg_catalog", "pg_dist_partition"),
              "own.logicalrelid = c.oid",
              " is managed by Citus, so its writes go to shards and are not in this log under its"
                  + " name.",
              "Cache only tables that Citus does not distribute, replicate or manage."),
          new Extension(
              new TableName("_timescaledb_catalog", "hypertable"),
              // If a TimescaleDB version lacks this column, compression cannot be ruled out.
              "own.schema_name = n.nspname and own.table_name = c.relname"
                  + " and to_jsonb(own) ->> 'compression_state' is distinct from '0'",
              " is a TimescaleDB hypertable with compression, so changes to its compressed rows are"
                  + " not in the log under its name.",
              "Do not depend on it."));

  private static final String EXISTS =
      """
      select exists (select from pg_class c join pg_namespace n on n.oid = c.relnamespace
                     where n.nspname = ?::name and c.relname = ?::name)\
      """;

  private static final String TAKEN_OVER =
      """
      select wanted.position
      from unnest(?::text[], ?::text[]) with ordinality wanted (schema, name, position)
      join pg_namespace n on n.nspname = wanted.schema::name
      join pg_class c on c.relnamespace = n.oid and c.relname = wanted.name::name
      where exists (select from %s own where %s)\
      """;

  private ExtensionTableFinder() {}

  /** Returns those of these tables that an extension has taken over, each with the reason. */
  public static Map<TableName, SetupProblem> among(SqlConnection sql, List<TableName> tables)
      throws SQLException {
    Map<TableName, SetupProblem> found = new HashMap<>();
    for (Extension extension : EXTENSIONS) {
      TableName catalog = extension.catalog();
      if (!sql.test(EXISTS, requireNonNull(catalog.schema()), catalog.table())) {
        continue;
      }
      sql.list(
              TAKEN_OVER.formatted(catalog.quoted(), extension.condition()),
              row -> tables.get(row.getInt(1) - 1),
              tables.stream().map(TableName::schema).toArray(String[]::new),
              tables.stream().map(TableName::table).toArray(String[]::new))
          .forEach(
              table ->
                  found.put(table, new SetupProblem(table + extension.effect(), extension.fix())));
    }
    return found;
  }
}
