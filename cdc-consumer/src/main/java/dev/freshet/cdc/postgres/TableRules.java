package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.check.Obstacle;
import dev.freshet.core.Digest;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What makes a table unsafe to publish or hides its old values, and how to mend each. */
record TableRules(int serverVersion) {
  /** A published table without a usable replica identity refuses the application's own updates. */
  Optional<Obstacle> toPublishing(Relation table) {
    String name = table.name().toString();
    String alter = "ALTER TABLE " + table.name().quoted();
    if (table.kind() != 'r') {
      return Obstacle.of(
          name + " is " + kindOf(table) + ", and so has no changes in the log.",
          "Use a `query` cache, with the tables that it reads under depends-on.");
    }
    if (table.name().table().equals("spatial_ref_sys")) {
      return Obstacle.of(
          "Debezium ignores every table named spatial_ref_sys.", "Do not depend on it.");
    }
    if (!table.logged()) {
      return Obstacle.of(
          name + " is unlogged, and so has no changes in the log.", alter + " SET LOGGED;");
    }
    if (table.identity().isEmpty()) {
      return Obstacle.of(
          name
              + " has no usable replica identity (a primary key that is not deferrable), so"
              + " publishing it would make its updates and deletes fail.",
          fullIsSafe(table)
              ? alter + " REPLICA IDENTITY FULL;"
              : "Give it a primary key that is not deferrable.");
    }
    if (serverVersion >= 18
        && table.columns().stream()
            .anyMatch(column -> column.generated() && table.identity().contains(column.name()))) {
      return Obstacle.of(
          name
              + " has a generated column in its replica identity, so publishing it would make its"
              + " updates and deletes fail.",
          table.fullIdentity() && !table.primaryKey().isEmpty()
              ? alter + " REPLICA IDENTITY DEFAULT;"
              : "Give it a primary key without generated columns.");
    }
    if (table.columnNames().stream()
            .map(column -> column.toLowerCase(Locale.ROOT))
            .distinct()
            .count()
        < table.columns().size()) {
      return Obstacle.of(
          name + " has columns whose names differ only in case, which Debezium cannot read.",
          "Rename one of them.");
    }
    return Optional.empty();
  }

  /** Returns how to make the log show what every column held before an update. */
  String toLogAllValues(Relation table) {
    return fullIsSafe(table)
        ? "ALTER TABLE " + table.name().quoted() + " REPLICA IDENTITY FULL;"
        : "Remove `columns`: REPLICA IDENTITY FULL would break updates of this table, which has a"
            + " generated column.";
  }

  /** Returns how to make the log show what these columns held before an update or delete. */
  String toLogOldValues(Relation table, List<String> key) {
    String optIn = "set `or-flush: true` to flush the cache on every update and delete";
    String quoted = table.name().quoted();
    if (fullIsSafe(table)) {
      return "ALTER TABLE " + quoted + " REPLICA IDENTITY FULL;  -- or " + optIn;
    }
    List<String> columns =
        Stream.concat(table.identity().stream(), key.stream()).distinct().toList();
    if (!columns.stream().allMatch(name -> table.column(name).orElseThrow().notNull())) {
      return "REPLICA IDENTITY FULL would break updates of this table, which has a generated"
          + " column. Make "
          + key
          + " NOT NULL and check again, or "
          + optIn
          + ".";
    }
    String index = TableName.quote("freshet_identity_" + Digest.of(quoted + columns));
    return "CREATE UNIQUE INDEX %s ON %s (%s); ALTER TABLE %s REPLICA IDENTITY USING INDEX %s;  -- or %s"
        .formatted(
            index,
            quoted,
            columns.stream().map(TableName::quote).collect(joining(", ")),
            quoted,
            index,
            optIn);
  }

  private boolean fullIsSafe(Relation table) {
    return serverVersion < 18 || table.columns().stream().noneMatch(PostgresColumn::generated);
  }

  private static String kindOf(Relation relation) {
    return switch (relation.kind()) {
      case 'v' -> "a view";
      case 'm' -> "a materialized view";
      case 'f' -> "a foreign table";
      default -> "not a table";
    };
  }
}
