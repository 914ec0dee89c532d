package dev.freshet.cdc.mysql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.DatabaseSettings;
import dev.freshet.cdc.mysql.catalog.MySqlFlavor;
import dev.freshet.core.settings.CacheDeclarations;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.settings.WatchList;
import dev.freshet.core.sql.SqlDialect;
import java.util.stream.Stream;

/** Writes the script with which an administrator provisions a deployment. */
final class MySqlProvisioningScript {
  private static final String SCRIPT =
      """
      -- For an administrator. The server needs a binlog with binlog_format = ROW,
      -- which should expire: set binlog_expire_logs_seconds.
      -- Give the user a password and a narrower host, and then unlock it.
      CREATE USER %1$s ACCOUNT LOCK;
      GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %1$s;
      %2$s;
      GRANT SELECT, INSERT, UPDATE ON %3$s TO %1$s;
      -- Do the same for tables whose foreign keys cascade into these; `freshet check` names them.
      %4$s\
      -- Where XA transactions are used, also grant %5$s on *.*.
      """;

  private MySqlProvisioningScript() {}

  static String script(
      DatabaseSettings settings, MySqlFlavor flavor, CacheDeclarations deployment) {
    String account = SqlDialect.MYSQL.quote(settings.userName()) + "@`%`";
    TableName beats =
        new TableName(settings.database(), CapturedDatabase.objectName(deployment.name()));
    return SCRIPT.formatted(
        account,
        BeatTable.createStatement(beats),
        SqlDialect.MYSQL.name(beats),
        deployment.dependencies().stream()
                .map(TableDependency::table)
                .map(
                    table ->
                        new TableName(
                            requireNonNullElse(table.schema(), settings.database()), table.table()))
                .distinct()
                .map(
                    table ->
                        "GRANT SELECT ON "
                            + SqlDialect.MYSQL.name(table)
                            + " TO "
                            + account
                            + ";\n")
                .collect(joining())
            + watchGrants(deployment.watch(), settings.database(), account),
        flavor.xaPrivileges());
  }

  /**
   * Grants whole databases, because a grant on a table needs the table to exist, and a view's
   * definition can be read only with a right on the view.
   */
  private static String watchGrants(WatchList watch, String ownDatabase, String account) {
    Stream<String> databases =
        watch.all()
            ? Stream.of(ownDatabase)
            : watch.patterns().stream()
                .map(pattern -> requireNonNullElse(pattern.schema(), ownDatabase));
    String grants =
        databases
            .distinct()
            .map(
                database ->
                    SqlDialect.MYSQL.quote(
                        database.replaceAll("[\\\\%_]", "\\\\$0").replace('*', '%')))
            .map(database -> "GRANT SELECT, SHOW VIEW ON " + database + ".* TO " + account + ";\n")
            .collect(joining());
    return grants.isEmpty()
        ? ""
        : "-- For `watch`. Under partial_revokes, write each database's name in full, without"
            + " backslashes.\n"
            + grants;
  }
}
