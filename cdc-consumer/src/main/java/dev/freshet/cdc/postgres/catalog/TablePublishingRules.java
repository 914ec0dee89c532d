package dev.freshet.cdc.postgres.catalog;

import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.check.SetupProblem;
import dev.freshet.core.TextDigest;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Decides whether a table is unsafe to publish, and words the fix for an unsafe table and for old
 * values that the log does not show.
 */
public record TablePublishingRules(int serverVersion) {
  /**
   * From this version, a published table refuses updates if its identity has a generated column.
   */
  private static final int GENERATED_COLUMNS_FAIL = 18;

  private static final String OR_FLUSH =
      "set `or-flush: true` to flush the cache on every update and delete";
  private static final String LOCKS =
      "\n-- ALTER TABLE locks the table briefly, so set lock_timeout first.";

  /**
   * Returns a problem if the table cannot be published safely. For example, a published table
   * without a usable replica identity refuses the application's own updates.
   */
  public Optional<SetupProblem> publishingProblem(PostgresRelation table) {
    String name = table.name().toString();
    String alter = "ALTER TABLE " + table.name().quoted();
    if (table.kind() != 'r') {
      return SetupProblem.of(
          name + " is " + kindOf(table) + ", and so has no changes in the log.",
          table.kind() == 'v'
              ? "Use a `query` cache, with the tables that it reads under depends-on."
              : "Do not depend on it. Cache a query of the ordinary tables that it is made from.");
    }
    if (!table.accessMethod().equals("heap")) {
      return SetupProblem.of(
          name
              + " uses the access method "
              + table.accessMethod()
              + ", and only the changes of heap tables are known to be in the log.",
          "Do not depend on it.");
    }
    if (table.name().table().equals("spatial_ref_sys")) {
      return SetupProblem.of(
          "Debezium ignores every table named spatial_ref_sys.", "Do not depend on it.");
    }
    if (!table.logged()) {
      return SetupProblem.of(
          name + " is unlogged, and so has no changes in the log.",
          alter + " SET LOGGED;  -- rewrites the table, and blocks its reads and writes meanwhile");
    }
    if (table.identity().isEmpty()) {
      return SetupProblem.of(
          name
              + " has no usable replica identity (a primary key that is not deferrable), so"
              + " publishing it would make its updates and deletes fail.",
          whyNotFull(table).isEmpty()
              ? setFull(table) + LOCKS
              : "Give it a primary key that is not deferrable, and the default replica identity.");
    }
    if (serverVersion >= GENERATED_COLUMNS_FAIL && hasGeneratedIdentity(table)) {
      return SetupProblem.of(
          name
              + " has a generated column in its replica identity, so publishing it would make its"
              + " updates and deletes fail.",
          adviceToLeaveOutGenerated(table));
    }
    if (table.columnNames().stream()
            .map(column -> column.toLowerCase(Locale.ROOT))
            .distinct()
            .count()
        < table.columns().size()) {
      return SetupProblem.of(
          name + " has columns whose names differ only in case, which Debezium cannot read.",
          "Do not depend on it, or rename one of them together with all that uses it.");
    }
    return Optional.empty();
  }

  /**
   * Returns a problem if a table that is safe to publish now would be unsafe after a server
   * upgrade.
   */
  Optional<SetupProblem> upgradeProblem(PostgresRelation table) {
    return hasGeneratedIdentity(table)
        ? SetupProblem.of(
            table.name()
                + " has a generated column in its replica identity. After an upgrade to PostgreSQL"
                + " 18, its updates and deletes would fail while it is published.",
            adviceToLeaveOutGenerated(table))
        : Optional.empty();
  }

  /** Returns how to make the log show what every column held before an update. */
  String adviceToLogAllValues(PostgresRelation table) {
    return whyNotFull(table)
        .map(reason -> "Remove `columns`. " + reason)
        .orElseGet(() -> setFull(table) + LOCKS);
  }

  /** Returns how to make the log show what these columns held before an update or delete. */
  public String adviceToLogOldValues(PostgresRelation table, List<String> key) {
    return adviceToLogOldValues(table, key, OR_FLUSH);
  }

  /** Like {@link #adviceToLogOldValues}, for the tagged columns of a watched table. */
  String adviceToInvalidateByRow(PostgresRelation table, List<String> columns) {
    return adviceToLogOldValues(table, columns, "accept the extra loads");
  }

  private static String adviceToLogOldValues(
      PostgresRelation table, List<String> key, String alternative) {
    Optional<String> whyNotFull = whyNotFull(table);
    if (whyNotFull.isEmpty()) {
      return setFull(table) + "  -- or " + alternative + LOCKS;
    }
    // The new index includes the current identity, so it rejects no row, and other subscribers lose
    // no column.
    List<String> columns =
        Stream.concat(table.identity().stream(), key.stream()).distinct().toList();
    if (!table.columnLists().isEmpty()
        || table.identity().isEmpty()
        || hasGeneratedIdentity(table)) {
      return whyNotFull.get() + " Instead, " + alternative + ".";
    }
    if (!columns.stream().allMatch(name -> table.column(name).orElseThrow().notNull())) {
      return whyNotFull.get()
          + " If "
          + key
          + " is never NULL, declare it NOT NULL and check again. Otherwise "
          + alternative
          + ".";
    }
    String quoted = table.name().quoted();
    String index = TableName.quote("freshet_identity_" + TextDigest.of(quoted + columns));
    return """
    CREATE UNIQUE INDEX CONCURRENTLY %1$s ON %2$s (%3$s);
    ALTER TABLE %2$s REPLICA IDENTITY USING INDEX %1$s;
    -- Or %4$s. Do that if these columns can exceed 2 kB, which an index refuses.%5$s\
    """
        .formatted(
            index,
            quoted,
            columns.stream().map(TableName::quote).collect(joining(", ")),
            alternative,
            LOCKS);
  }

  /** Returns why logging whole old rows would make the table's updates fail, now or later. */
  private static Optional<String> whyNotFull(PostgresRelation table) {
    if (!table.columnLists().isEmpty()) {
      return Optional.of(
          "A wider replica identity could make updates fail, since the publications "
              + table.columnLists()
              + " have only some of this table's columns.");
    }
    return table.columns().stream().anyMatch(PostgresColumn::generated)
        ? Optional.of(
            "From PostgreSQL 18 on, logging whole old rows makes updates of a table with a"
                + " generated column fail.")
        : Optional.empty();
  }

  /**
   * Returns advice, and not a statement to run, because a narrower replica identity takes old
   * values away from every reader of the log.
   */
  private static String adviceToLeaveOutGenerated(PostgresRelation table) {
    return table.fullIdentity()
        ? "If no other subscriber needs its whole old rows, make its replica identity a primary key"
            + " or a unique index without generated columns, and check again. Otherwise do not"
            + " depend on it."
        : "Give it a primary key without generated columns, or do not depend on it.";
  }

  private static boolean hasGeneratedIdentity(PostgresRelation table) {
    return table.columns().stream()
        .anyMatch(column -> column.generated() && table.identity().contains(column.name()));
  }

  private static String setFull(PostgresRelation table) {
    return "ALTER TABLE " + table.name().quoted() + " REPLICA IDENTITY FULL;";
  }

  private static String kindOf(PostgresRelation relation) {
    return switch (relation.kind()) {
      case 'v' -> "a view";
      case 'm' -> "a materialized view";
      case 'f' -> "a foreign table";
      default -> "not a table";
    };
  }
}
