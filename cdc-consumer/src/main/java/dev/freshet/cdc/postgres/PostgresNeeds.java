package dev.freshet.cdc.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.DatabaseSettings;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Declarations;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.stream.Stream;

/**
 * Writes the script with which an administrator provisions a deployment. It is written without the
 * catalog, so it ends by checking that it has published nothing that would refuse updates.
 */
final class PostgresNeeds {
  private static final String SCRIPT = Sql.load(PostgresNeeds.class, "provision.sql");

  private static final String REQUIRE_WAL_LIMIT =
      """
      DO $$
      BEGIN
        IF NOT %s THEN
          RAISE EXCEPTION 'max_slot_wal_keep_size is unset, so a stopped Freshet could fill the disk'
            USING HINT = 'Set it to more than any other slot needs, since it applies to all. \
      Or accept the risk with `database.allow-unlimited-wal: true`, and plan again.';
        END IF;
      END $$;
      """
          .formatted(Slot.HAS_WAL_LIMIT);

  private PostgresNeeds() {}

  static String script(DatabaseSettings settings, Declarations deployment) {
    String name = CapturedDatabase.objectName(deployment.name());
    List<TableName> tables = tables(deployment.dependencies().stream());
    return SCRIPT.formatted(
        TableName.quote(settings.userName()),
        TableName.quote(settings.database()),
        tables.stream()
            .map(table -> TableName.quote(requireNonNull(table.schema())))
            .distinct()
            .collect(joining(", ")),
        tables.stream().map(TableName::quoted).collect(joining(", ")),
        tables(deployment.dependencies().stream().filter(PostgresNeeds::mayNeedOldValues)).stream()
            .map(table -> "ALTER TABLE " + table.quoted() + " REPLICA IDENTITY FULL;\n")
            .collect(joining()),
        name,
        Publication.FLAGS,
        Slot.guardedCreation(name, settings.allowsUnlimitedWal()),
        settings.allowsUnlimitedWal() ? "" : REQUIRE_WAL_LIMIT,
        tablesToRead(deployment.followed()).stream()
            .map(
                table ->
                    "GRANT SELECT ON %s TO %s;\n"
                        .formatted(table.quoted(), TableName.quote(settings.userName())))
            .collect(joining()),
        Publication.IDENTITY);
  }

  /** Freshet's user reads only the tables of caches that the server can load or that have a via. */
  static List<TableName> tablesToRead(List<CacheSettings> caches) {
    return tables(
        caches.stream()
            .filter(
                cache ->
                    cache.origin() instanceof Origin.Row
                        || cache.origin() instanceof Origin.Rows
                        || cache.dependencies().stream()
                            .anyMatch(each -> each.key() instanceof Dependency.Via))
            .flatMap(cache -> cache.dependencies().stream()));
  }

  private static boolean mayNeedOldValues(Dependency dependency) {
    boolean byColumns =
        dependency.key() instanceof Dependency.Columns columns && !columns.names().isEmpty();
    return !dependency.columns().isEmpty()
        || (!dependency.orFlush() && (byColumns || dependency.key() instanceof Dependency.Via));
  }

  private static List<TableName> tables(Stream<Dependency> dependencies) {
    return dependencies.map(dependency -> dependency.table().qualified()).distinct().toList();
  }
}
