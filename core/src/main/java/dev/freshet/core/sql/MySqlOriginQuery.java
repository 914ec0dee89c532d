package dev.freshet.core.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheSource;
import dev.freshet.core.settings.TableName;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * The {@link OriginQuery} for MySQL and MariaDB. Asks for the server's identity and start time and
 * the default database, and detects a temporary table that hides a cached table.
 *
 * <p>Neither server lists a session's temporary tables. MySQL refuses a statement that names a
 * temporary table twice, so {@link #columns} names each table twice. MariaDB counts the temporary
 * tables that a session has created, so each table is checked only if that count is not zero.
 *
 * @param tables the tables' names in SQL, as a load writes them
 * @param declaredSchemas the databases that {@code depends-on} gives for each table, for tables
 *     that an application's loader may name without a database
 * @param metTemporaryTable whether MySQL refused an earlier form of this query because of a
 *     temporary table
 */
record MySqlOriginQuery(
    List<String> tables,
    Map<String, List<String>> declaredSchemas,
    boolean metTemporaryTable,
    int timeoutSeconds)
    implements OriginQuery {
  static final MySqlOriginQuery WITHOUT_TABLES =
      new MySqlOriginQuery(List.of(), Map.of(), false, 0);

  private static final int CANNOT_REOPEN_TABLE = 1137;

  /**
   * The upper bits of uuid_short() are the server's start time in seconds. The status variable
   * Uptime would give the same, but takes a global mutex. The bits go up by one after every 16
   * million calls, which looks like a restart until the next beat. Results are in hex so that they
   * do not depend on the session's character set.
   */
  private static final String SERVER =
      """
      hex(concat_ws(' ', uuid_short() >> 24, @@hostname, @@port, @@server_id, @@datadir
        /*!80000 , @@server_uuid */)) as origin_server,
      hex(if(@@lower_case_table_names > 0, lower(database()), database())) as origin_database,
      hex(concat_ws(' ', current_user(), current_role())) as origin_role\
      """;

  private static final String TEMPORARY_TABLES_CREATED =
      """
      , 0 /*M! + (select variable_value from information_schema.session_status
        where variable_name = 'COM_CREATE_TEMPORARY_TABLE') */ as origin_temporary\
      """;

  static MySqlOriginQuery of(CacheSettings cache) {
    List<TableName> tables = List.of();
    Map<String, List<String>> declaredSchemas = new HashMap<>();
    if (cache.source() instanceof CacheSource.TableRow row) {
      tables = List.of(row.table());
    } else if (cache.source() instanceof CacheSource.QueryRows rows) {
      tables =
          FromClauseScanner.sources(rows.query().sql()).stream()
              .map(MySqlOriginQuery::tableName)
              .toList();
    } else {
      declaredSchemas.putAll(SessionResolvedNames.declaredSchemas(cache));
      cache.dependencies().stream()
          .filter(each -> each.table().schema() == null)
          .forEach(each -> declaredSchemas.remove(each.table().table()));
    }
    return new MySqlOriginQuery(
        tables.stream().map(SqlDialect.MYSQL::name).distinct().toList(),
        declaredSchemas,
        false,
        (int) cache.tuning().loadTimeout().plusMillis(999).toSeconds());
  }

  @Override
  public String columns() {
    if (tables.isEmpty()) {
      return SERVER;
    }
    return SERVER
        + TEMPORARY_TABLES_CREATED
        + tables.stream()
            .map(table -> (", (select 1 from " + table + " limit 0)").repeat(2))
            .collect(joining());
  }

  /** Sets a timeout, because opening a table may wait for a migration's lock. */
  @Override
  public void prepare(PreparedStatement statement) throws SQLException {
    statement.setQueryTimeout(timeoutSeconds);
  }

  @Override
  public ConnectionOrigin read(ResultSet row) throws SQLException {
    String database = row.getString("origin_database");
    boolean mayHaveTemporaryTable = !tables.isEmpty() && row.getLong("origin_temporary") > 0;
    Map<String, String> meanings = new HashMap<>();
    if (database != null) {
      meanings.put(ConnectionOrigin.DATABASE, database);
    }
    for (Map.Entry<String, List<String>> declared : declaredSchemas.entrySet()) {
      boolean findsAnother =
          database != null
              && declared.getValue().stream().noneMatch(schema -> isNamed(database, schema))
              && resolves(row.getStatement().getConnection(), declared.getKey());
      meanings.put(
          ConnectionOrigin.table(declared.getKey()),
          findsAnother ? database : declared.getValue().get(0));
    }
    return new ConnectionOrigin(
        row.getString("origin_server"),
        meanings,
        row.getString("origin_role"),
        metTemporaryTable
            || (mayHaveTemporaryTable && isAnyTemporary(row.getStatement().getConnection())));
  }

  /**
   * Retries without the tables if a table is temporary, missing or not readable. In the last two
   * cases, the load's own statement gives a better error.
   */
  @Override
  public Optional<OriginQuery> fallbackAfter(SQLException failure) {
    boolean temporary = failure.getErrorCode() == CANNOT_REOPEN_TABLE;
    return !tables.isEmpty() && (temporary || isNameOrAccessError(failure))
        ? Optional.of(new MySqlOriginQuery(List.of(), declaredSchemas, temporary, timeoutSeconds))
        : Optional.empty();
  }

  @Override
  public ConnectionOrigin ask(Connection connection) throws SQLException {
    return tables.isEmpty() ? OriginQuery.super.ask(connection) : WITHOUT_TABLES.ask(connection);
  }

  private boolean isAnyTemporary(Connection connection) throws SQLException {
    for (String table : tables) {
      try (PreparedStatement statement =
          connection.prepareStatement("show create table " + table)) {
        ResultSet definition = statement.executeQuery();
        if (definition.next() && definition.getString(2).startsWith("CREATE TEMPORARY")) {
          return true;
        }
      } catch (SQLException e) {
        // A session has every right on its own temporary tables.
        if (!isNameOrAccessError(e)) {
          throw e;
        }
      }
    }
    return false;
  }

  /**
   * True if the table's bare name resolves on this connection. Avoids the information schema, which
   * on MySQL is made of InnoDB tables.
   */
  private boolean resolves(Connection connection, String table) throws SQLException {
    String name = SqlDialect.MYSQL.name(new TableName(null, table));
    try (PreparedStatement statement =
        connection.prepareStatement("select 1 from " + name + " limit 0")) {
      prepare(statement);
      return statement.execute();
    } catch (SQLException e) {
      if (isNameOrAccessError(e)) {
        return false;
      }
      throw e;
    }
  }

  /**
   * A server that ignores the case of names reports the database in lower case, so both forms
   * match.
   */
  private static boolean isNamed(String databaseInHex, String schema) {
    String database = new String(HexFormat.of().parseHex(databaseInHex), UTF_8);
    return database.equals(schema) || database.equals(schema.toLowerCase(Locale.ROOT));
  }

  private static boolean isNameOrAccessError(SQLException failure) {
    return String.valueOf(failure.getSQLState()).matches("(42|3D)...");
  }

  private static TableName tableName(List<String> written) {
    return new TableName(
        written.size() == 1 ? null : SessionResolvedNames.unquoted(written.get(0)),
        SessionResolvedNames.unquoted(written.get(written.size() - 1)));
  }
}
