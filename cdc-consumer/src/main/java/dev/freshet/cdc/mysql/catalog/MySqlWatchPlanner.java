package dev.freshet.cdc.mysql.catalog;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Stopwatch;
import dev.freshet.cdc.check.CacheCheckFindings;
import dev.freshet.cdc.check.ColumnTagging;
import dev.freshet.cdc.check.SetupProblem;
import dev.freshet.cdc.check.WatchReport;
import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.database.WatchPlan;
import dev.freshet.cdc.database.WatchedTablePlan;
import dev.freshet.core.Exceptions;
import dev.freshet.core.TextDigest;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.settings.WatchList;
import dev.freshet.core.watch.WatchedRelation;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Works out from the catalog of MySQL or MariaDB which tables {@code watch} can capture, and how.
 * Reading a table takes four queries, so definitions are kept until they are {@linkplain #forget
 * forgotten}. One thread at a time uses an instance.
 */
public final class MySqlWatchPlanner {
  /**
   * The outcome of planning.
   *
   * @param definitions the planned tables, and the tables whose changes cascade into them
   * @param causes for each of those, the tables whose events can change its rows, including itself
   */
  public record BinlogWatchSurvey(
      WatchPlan plan,
      WatchReport report,
      Map<TableName, TableDefinition> definitions,
      Map<TableName, Set<TableName>> causes) {}

  private static final int LOCK_WAIT_TIMEOUT = 1205;

  private final SqlConnection sql;
  private final MySqlTableNaming names;
  private final WatchList watch;
  private final MySqlTableCatalog catalog;
  private final Map<TableName, SetupProblem> unreadable = new HashMap<>();
  private final Map<TableName, Long> revisions = new HashMap<>();
  private final Queue<TableName> toRead = new ArrayDeque<>();
  private MySqlRelationListing listing = MySqlRelationListing.EMPTY;
  private Map<TableName, Set<TableName>> causes = Map.of();

  public MySqlWatchPlanner(SqlConnection sql, MySqlTableNaming names, WatchList watch) {
    this.sql = sql;
    this.names = names;
    this.watch = names.resolvePatterns(watch);
    this.catalog = new MySqlTableCatalog(sql, names);
  }

  public Set<TableName> views() {
    return listing.views().keySet();
  }

  /**
   * Forgets tables after DDL. Their plans change even if the DDL has been undone, because the rows
   * in between were decoded by the wrong definition. Call {@link #list} next.
   */
  public void forget(Predicate<TableName> altered) {
    catalog.forget(altered);
    causes.forEach(
        (table, itsCauses) -> {
          if (itsCauses.stream().anyMatch(altered)) {
            revisions.merge(table, 1L, Long::sum);
          }
        });
  }

  /** Lists the relations again, and queues the tables whose definitions are not known. */
  public void list() throws SQLException {
    listing = MySqlRelationListing.read(sql, names, watch);
    revisions.keySet().retainAll(listing.tables());
    catalog.forgetMissing();
    unreadable.clear();
    queueUnknown();
  }

  /** Reads queued tables until the time is used up, and returns whether there were any. */
  public boolean readQueued(Duration budget) throws SQLException {
    boolean any = !toRead.isEmpty();
    Stopwatch spent = Stopwatch.createStarted();
    while (!toRead.isEmpty() && spent.elapsed().compareTo(budget) < 0) {
      TableName table = toRead.remove();
      try {
        catalog.withAncestors(List.of(table));
      } catch (SQLException e) {
        requireConnection(e);
        unreadable.put(
            table,
            new SetupProblem(
                table + " cannot be described: " + Exceptions.describe(e),
                "Grant Freshet's user SELECT on the whole table, and on the tables that cascade"
                    + " into it."));
      }
    }
    return any;
  }

  /**
   * Reads a table again, for DDL that was kept out of the binlog. Returns whether it has changed.
   */
  public boolean reread(TableName table) throws SQLException {
    // Every mark waits meanwhile. A table that a migration has locked is read in the next round.
    sql.execute("set @freshet_lock_wait = @@lock_wait_timeout, lock_wait_timeout = 1");
    try {
      if (!catalog.reread(table)) {
        return false;
      }
    } catch (SQLException e) {
      requireConnection(e);
      if (e.getErrorCode() == LOCK_WAIT_TIMEOUT) {
        return false;
      }
      catalog.forget(table::equals);
    } finally {
      sql.execute("set lock_wait_timeout = @freshet_lock_wait");
    }
    queueUnknown();
    return true;
  }

  /**
   * Plans from what has been read.
   *
   * @param loggingProblem says why the binlog lacks the changes of a table, if it does
   */
  public BinlogWatchSurvey survey(Function<TableName, Optional<SetupProblem>> loggingProblem)
      throws SQLException {
    Map<TableName, WatchedTablePlan> tables = new LinkedHashMap<>();
    List<WatchedRelation> others = new ArrayList<>();
    BinlogWatchSurvey survey =
        new BinlogWatchSurvey(
            new WatchPlan("", tables, others, listing.functions(), Set.of()),
            new WatchReport(watch, names.foldedDatabase()),
            new HashMap<>(),
            new HashMap<>());
    listing
        .views()
        .forEach(
            (view, definition) -> {
              survey.report().matchPatterns(view);
              others.add(
                  definition.isEmpty()
                      ? WatchedRelation.unwatched(view)
                      : WatchedRelation.view(view, "", definition));
            });
    for (TableName table : listing.tables()) {
      survey.report().matchPatterns(table);
      Optional.ofNullable(unreadable.get(table))
          .ifPresent(why -> survey.report().addLeftOut(table, why));
      if (isSelected(table) && catalog.knowsWithAncestors(table)) {
        plan(catalog.withAncestors(List.of(table)), loggingProblem, survey);
      }
      if (!tables.containsKey(table)) {
        others.add(WatchedRelation.unwatched(table));
      }
    }
    causes = survey.causes();
    return survey;
  }

  /** Leaves out the beat tables of all deployments. */
  private boolean isSelected(TableName table) {
    return !table.table().endsWith("_freshet")
        && (watch.all() || watch.names(table, names.foldedDatabase()));
  }

  private void queueUnknown() {
    toRead.clear();
    listing.tables().stream()
        .filter(table -> isSelected(table) && !catalog.knowsWithAncestors(table))
        .forEach(toRead::add);
  }

  private void requireConnection(SQLException failure) throws SQLException {
    if (!sql.connection().isValid(0)) {
      throw failure;
    }
  }

  /**
   * Adds a table to the survey.
   *
   * @param lineage the table and then those that cascade into it; empty if it has just been dropped
   */
  private void plan(
      List<TableDefinition> lineage,
      Function<TableName, Optional<SetupProblem>> loggingProblem,
      BinlogWatchSurvey survey)
      throws SQLException {
    if (lineage.isEmpty()) {
      return;
    }
    TableName table = lineage.get(0).name();
    CacheCheckFindings findings = new CacheCheckFindings();
    WatchedTablePlan plan =
        WatchedTablePlan.of(
            describe(lineage),
            revisions.getOrDefault(table, 0L),
            columns ->
                CascadeRoutePlanner.from(
                    InvalidationPlan.Route.direct(table, columns, /* oldValuesLogged= */ true),
                    catalog,
                    findings));
    Optional<SetupProblem> problem =
        findings
            .firstProblem()
            .or(
                () ->
                    lineage.stream()
                        .flatMap(each -> loggingProblem.apply(each.name()).stream())
                        .findFirst());
    if (problem.isPresent()) {
      survey.report().addLeftOut(table, problem.get());
      return;
    }
    survey.report().addWatchable();
    survey.plan().tables().put(table, plan);
    for (TableDefinition each : lineage) {
      if (survey.definitions().putIfAbsent(each.name(), each) == null) {
        survey
            .causes()
            .put(
                each.name(),
                catalog.withAncestors(List.of(each.name())).stream()
                    .map(TableDefinition::name)
                    .collect(toSet()));
      }
    }
  }

  private static WatchedRelation describe(List<TableDefinition> lineage) {
    TableDefinition table = lineage.get(0);
    String state =
        TableDefinitionFormat.of(lineage) + lineage.stream().map(TableDefinition::created).toList();
    return new WatchedRelation(
        table.name(),
        WatchedRelation.RelationKind.WATCHED,
        TextDigest.of(state),
        "",
        table.columns().stream()
            .map(
                column ->
                    ColumnTagging.describe(
                        column,
                        exactType(column),
                        column.collation(),
                        table
                            .uses()
                            .getOrDefault(
                                column.name().toLowerCase(Locale.ROOT),
                                ColumnTagging.ColumnUse.NONE),
                        /* oldValuesLogged= */ true))
            .toList());
  }

  /**
   * An enum equals both its label and its position. A {@code char} column loses trailing spaces
   * even under a collation that does not pad, so its tags must ignore them.
   */
  private static Optional<KeyType> exactType(MySqlColumn column) {
    return ColumnTagging.exactType(column)
        .filter(any -> !column.type().equals("enum"))
        .map(
            type ->
                type == KeyType.TEXT && column.type().equals("char") ? KeyType.PADDED_TEXT : type);
  }
}
