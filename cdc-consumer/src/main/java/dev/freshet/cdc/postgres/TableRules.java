package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.Digest;
import dev.freshet.core.settings.Spelling;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What makes a table unsafe to publish or a column unfit for a key, and how to mend each. */
record TableRules(int serverVersion) {
  private static final String KEY_TYPES =
      "Choose a column of an integer type, numeric, text, char(n), uuid, boolean, date, a timestamp"
          + " type, an enum or bytea.";

  /** An obstacle, and the statement or setting that removes it. */
  record Obstacle(String text, String fix) {}

  /** A published table without a usable replica identity refuses the application's own updates. */
  Optional<Obstacle> toPublishing(Relation table) {
    String name = table.name().toString();
    String alter = "ALTER TABLE " + table.name().quoted();
    if (table.kind() != 'r') {
      return obstacle(
          name + " is " + kindOf(table) + ", and so has no changes in the log.",
          "Use a `query` cache, with the tables that it reads under depends-on.");
    }
    if (table.name().table().equals("spatial_ref_sys")) {
      return obstacle(
          "Debezium ignores every table named spatial_ref_sys.", "Do not depend on it.");
    }
    if (!table.logged()) {
      return obstacle(
          name + " is unlogged, and so has no changes in the log.", alter + " SET LOGGED;");
    }
    if (table.identity().isEmpty()) {
      return obstacle(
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
      return obstacle(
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
      return obstacle(
          name + " has columns whose names differ only in case, which Debezium cannot read.",
          "Rename one of them.");
    }
    return Optional.empty();
  }

  Optional<Obstacle> toLogged(Relation table, String name) {
    Optional<Column> found = table.column(name);
    if (found.isEmpty()) {
      return obstacle(
          table.name() + " has no column '" + name + "'.",
          Spelling.suggest(name, table.columnNames()));
    }
    return found.get().generated()
        ? obstacle(
            table.name()
                + "."
                + name
                + " is generated, and the log does not show generated columns.",
            "Choose another column.")
        : Optional.empty();
  }

  /** A parameter is compared by the database, so any column will do whose value the log shows. */
  Optional<Obstacle> toParameter(Relation table, String name) {
    return toLogged(table, name)
        .or(
            () ->
                table
                    .column(name)
                    .filter(column -> column.keyType(/* folded= */ true).isEmpty())
                    .map(
                        column ->
                            new Obstacle(
                                table.name()
                                    + "."
                                    + name
                                    + " has the type "
                                    + column.declaredType()
                                    + ", which cannot be a parameter of `via`.",
                                KEY_TYPES)));
  }

  Optional<Obstacle> toKey(String owner, Column column, boolean folded) {
    String subject = owner + column.name();
    if (column.keyType(folded).isEmpty()) {
      return obstacle(
          subject
              + " has the type "
              + column.declaredType()
              + ", which cannot be a key: one row could be cached under names that no change would"
              + " find.",
          column.keyType(/* folded= */ true).isPresent() ? "Set `fold: lower`." : KEY_TYPES);
    }
    if (folded && Set.of("enum", "bpchar").contains(column.baseType())) {
      return obstacle(
          subject + " has the type " + column.declaredType() + ", which cannot be folded.",
          "Name the parts to fold, as in `fold: {email: lower}`.");
    }
    if (!column.exact()) {
      return obstacle(
          subject + " has a nondeterministic collation, so several spellings find one row.",
          "Choose another column as the key.");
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
    return serverVersion < 18 || table.columns().stream().noneMatch(Column::generated);
  }

  private static String kindOf(Relation relation) {
    return switch (relation.kind()) {
      case 'v' -> "a view";
      case 'm' -> "a materialized view";
      case 'f' -> "a foreign table";
      default -> "not a table";
    };
  }

  private static Optional<Obstacle> obstacle(String text, String fix) {
    return Optional.of(new Obstacle(text, fix));
  }
}
