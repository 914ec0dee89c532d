package dev.freshet.cdc.postgres;

import static java.util.Collections.disjoint;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.freshet.cdc.check.CacheCheck;
import dev.freshet.cdc.database.Catalog;
import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Plan;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.Digest;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Brings the checks of a deployment's caches together with its publication. */
final class PostgresCatalog implements Catalog {
  private static final String STATES = Sql.load(Relation.class, "states.sql");
  private static final String NOT_CREATING = "`create` is false";
  private static final State MISSING = new State("", "", "", Map.of());

  private final Sql sql;
  private final Publication publication;
  private final Deployment deployment;
  private final Map<Fingerprint, CacheSettings> caches;
  private final List<TableName> tables;
  private final boolean creates;
  private final Consumer<Publication.Step> deferred;
  private final QueryObjects queryObjects;
  private final PostgresTables known;
  private final Map<Fingerprint, CacheCheck> checks = new LinkedHashMap<>();

  private Map<Fingerprint, State> states = Map.of();

  /** The states that had been read when the checks were made. */
  private Map<Fingerprint, State> checkedStates = Map.of();

  /**
   * @param deferred takes the steps for which a table's lock is not free
   */
  PostgresCatalog(
      Sql sql, Deployment deployment, boolean creates, Consumer<Publication.Step> deferred) {
    this.deferred = deferred;
    this.creates = creates;
    this.sql = sql;
    this.deployment = deployment;
    this.publication = new Publication(sql, PostgresDatabase.objectName(deployment));
    this.caches = Maps.uniqueIndex(deployment.followed(), CacheSettings::fingerprint);
    this.tables = caches.values().stream().flatMap(PostgresCatalog::tablesOf).distinct().toList();
    this.queryObjects = new QueryObjects(sql, caches);
    this.known = new PostgresTables(sql);
  }

  @Override
  public Map<Fingerprint, State> states() throws SQLException {
    Map<TableName, State> byTable = tableStates();
    Map<Fingerprint, String> contexts = queryObjects.digests();
    states =
        Maps.toMap(
            caches.keySet(),
            fingerprint -> {
              CacheSettings cache = requireNonNull(caches.get(fingerprint));
              List<State> own =
                  tablesOf(cache).map(table -> byTable.getOrDefault(table, MISSING)).toList();
              return new State(
                  digest(own, State::capture),
                  digest(own, State::definition),
                  contexts.getOrDefault(fingerprint, "")
                      + own.stream().map(State::context).sorted().collect(joining()),
                  Maps.toMap(
                      tablesOf(cache).toList(),
                      table -> byTable.getOrDefault(table, MISSING).stored()));
            });
    return states;
  }

  @Override
  public Plans prepare() throws SQLException {
    updateChecks();
    List<Finding> problems = new ArrayList<>();
    checks.values().forEach(check -> problems.addAll(check.problems()));
    Set<TableName> uncaptured = new HashSet<>();
    for (Publication.Step step : publicationSteps()) {
      take(step)
          .ifPresent(
              obstacle -> {
                uncaptured.addAll(step.concerns());
                problems.add(
                    Finding.problem(
                        subject(), step.reason() + " " + obstacle + ".", step.statement()));
              });
    }
    Map<Fingerprint, Plan> usable = new LinkedHashMap<>();
    checks.forEach(
        (cache, check) ->
            check
                .plan()
                .filter(
                    plan ->
                        plan.routes().stream()
                            .map(Plan.Route::table)
                            .noneMatch(uncaptured::contains))
                .ifPresent(plan -> usable.put(cache, plan)));
    return new Plans(usable, problems);
  }

  /** Says what {@link #prepare} would find and do, and tries each cache's query. */
  List<Finding> check() throws SQLException {
    List<Finding> findings = new ArrayList<>();
    for (CacheCheck check : CacheCheck.ofAll(deployment, known).values()) {
      findings.addAll(check.report());
    }
    // While a cache is declared wrongly, a table that looks unneeded may well be needed.
    boolean declaredRightly = findings.stream().noneMatch(Finding::isProblem);
    for (TableName table : publication.refusingUpdates()) {
      findings.add(
          Finding.problem(
                  subject(),
                  "Updates and deletes of "
                      + table
                      + " fail, since it is published with no usable replica identity. `freshet"
                      + " run` takes it out if Freshet's user owns the publication.",
                  publication.removal(table))
              .confineTo(cachesOf(Set.of(table))));
    }
    List<Publication.Step> forOthers =
        publicationSteps().stream()
            .filter(
                step ->
                    !(creates && step.allowed()) && (declaredRightly || !step.concerns().isEmpty()))
            .toList();
    if (!forOthers.isEmpty()) {
      findings.add(findingFor(forOthers));
    }
    unreadable().ifPresent(findings::add);
    return findings;
  }

  private Finding findingFor(List<Publication.Step> forOthers) throws SQLException {
    String text =
        forOthers.get(0).reason()
            + " "
            + (creates ? "Freshet's user lacks the rights to mend it" : NOT_CREATING)
            + ", so have the tables' owner run this.";
    String fix = forOthers.stream().map(Publication.Step::statement).collect(joining("\n"));
    Set<TableName> uncaptured =
        forOthers.stream().flatMap(step -> step.concerns().stream()).collect(toSet());
    if (uncaptured.isEmpty()) {
      return Finding.warning(subject(), text, fix);
    }
    // Without the publication, the log cannot be read at all.
    Finding problem = Finding.problem(subject(), text, fix);
    return publication.exists() ? problem.confineTo(cachesOf(uncaptured)) : problem;
  }

  /** Returns the caches that depend on any of these tables or partitions. */
  private Set<Fingerprint> cachesOf(Set<TableName> some) throws SQLException {
    Set<TableName> roots = new HashSet<>();
    for (TableName table : tables) {
      if (known.find(table).filter(tree -> !disjoint(tree.family(), some)).isPresent()) {
        roots.add(table);
      }
    }
    return Set.copyOf(
        Maps.filterValues(caches, cache -> tablesOf(cache).anyMatch(roots::contains)).keySet());
  }

  private Map<TableName, State> tableStates() throws SQLException {
    record Row(TableName table, String capture, String definition, boolean extended) {}
    List<Row> rows =
        sql.list(
            STATES,
            row ->
                new Row(
                    tables.get(row.getInt("position") - 1),
                    row.getString("capture"),
                    row.getString("definition"),
                    row.getBoolean("extended")),
            tables.stream().map(TableName::schema).toArray(String[]::new),
            tables.stream().map(TableName::table).toArray(String[]::new),
            publication.name());
    // An extension can take a table's rows over with no change to PostgreSQL's own catalog.
    Set<TableName> takenOver =
        rows.stream().anyMatch(Row::extended)
            ? ExtensionTables.among(sql, tables).keySet()
            : Set.of();
    return rows.stream()
        .collect(
            toMap(
                Row::table,
                row ->
                    new State(
                        row.capture(),
                        row.definition(),
                        takenOver.contains(row.table()) ? "x" : "",
                        Map.of())));
  }

  /**
   * Checks again only the caches that have changed or have a problem. Checking all would hold every
   * mark up, and a lock on a table would cost its unchanged caches a flush.
   */
  private void updateChecks() throws SQLException {
    Map<Fingerprint, CacheSettings> due =
        ImmutableMap.copyOf(Maps.filterKeys(caches, cache -> !isSettled(cache)));
    due.values().stream().flatMap(PostgresCatalog::tablesOf).forEach(known::forget);
    for (CacheSettings cache : due.values()) {
      checks.put(cache.fingerprint(), new CacheCheck(cache, known));
    }
    checkedStates = states;
  }

  private boolean isSettled(Fingerprint cache) {
    CacheCheck check = checks.get(cache);
    State checked = checkedStates.get(cache);
    return check != null
        && check.problems().isEmpty()
        && checked != null
        && checked.equals(states.get(cache));
  }

  /** Returns why the step was not taken, if it was not. */
  private Optional<String> take(Publication.Step step) {
    if (!creates) {
      return Optional.of(NOT_CREATING);
    }
    try {
      publication.take(step, Publication.NO_WAIT);
      return Optional.empty();
    } catch (SQLException e) {
      if (Publication.isLockTimeout(e)) {
        deferred.accept(step);
        return Optional.of("Freshet is waiting for the table's lock, and mends it then");
      }
      return Optional.of(Failures.describe(e));
    }
  }

  private Optional<Finding> unreadable() throws SQLException {
    List<String> names = new ArrayList<>();
    for (TableName table : PostgresNeeds.tablesToRead(deployment.followed())) {
      known
          .find(table)
          .filter(tree -> !tree.root().readable() && !tree.root().rowSecurity())
          .ifPresent(tree -> names.add(table.quoted()));
    }
    if (names.isEmpty()) {
      return Optional.empty();
    }
    String grant =
        "GRANT SELECT ON "
            + String.join(", ", names)
            + " TO "
            + TableName.quote(sql.text("select session_user"))
            + ";";
    return Optional.of(
        Finding.warning(
            "database",
            "`freshet get`, `warm`, `bloom` and `on-change: refresh` cannot load from tables that"
                + " Freshet's user may not read. Invalidation does not need to.",
            grant));
  }

  private List<Publication.Step> publicationSteps() throws SQLException {
    Set<Relation> safe = new LinkedHashSet<>();
    for (TableName table : tables) {
      known.find(table).ifPresent(tree -> safe.addAll(tree.safeToPublish()));
    }
    return publication.stepsTo(List.copyOf(safe));
  }

  private String subject() {
    return "publication " + publication.name();
  }

  private static Stream<TableName> tablesOf(CacheSettings cache) {
    return cache.dependencies().stream().map(dependency -> dependency.table().qualified());
  }

  private static String digest(List<State> states, Function<State, String> part) {
    return Digest.of(states.stream().map(part).sorted().collect(joining("\n")));
  }
}
