package dev.freshet.cdc.mysql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.freshet.cdc.check.CacheCheck;
import dev.freshet.cdc.database.Catalog;
import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Plan;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.Digest;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a deployment's caches depend on, and those whose changes cascade into them. They
 * are read again after DDL in the log, and now and then for any that was kept out of it. It belongs
 * to the log reader's thread.
 */
final class MySqlCatalog implements Catalog {
  private static final int BEATS_BETWEEN_SETTINGS = 10;
  private static final int BEATS_BETWEEN_TABLES = 300;

  private final Sql sql;
  private final Deployment deployment;
  private final Names names;
  private final LongSupplier visibleUpTo;

  private List<Finding> serverProblems = List.of();

  /** Their capture is not filled in. */
  private Map<Fingerprint, State> definitions = Map.of();

  private Map<TableName, List<MySqlColumn>> columns = Map.of();
  private Set<TableName> needed = Set.of();

  /** Null until the log reader has been told; it cannot be told more. */
  private @Nullable Set<TableName> captured;

  private long beats;
  private long lastDdl;
  private long readBehind;

  /** For a check, which reads no log. */
  MySqlCatalog(Sql sql, Deployment deployment) throws SQLException {
    this(sql, deployment, () -> 0);
  }

  MySqlCatalog(Sql sql, Deployment deployment, LongSupplier visibleUpTo) throws SQLException {
    this.sql = sql;
    this.deployment = deployment;
    this.names = Names.of(sql);
    this.visibleUpTo = visibleUpTo;
  }

  Names names() {
    return names;
  }

  /** Returns the tables whose changes this run reads, which the first call settles. */
  Set<TableName> capture() {
    captured = requireNonNullElse(captured, needed);
    return captured;
  }

  /** Returns them as of the last plans. */
  List<MySqlColumn> columnsOf(TableName table) {
    return columns.getOrDefault(table, List.of());
  }

  void noteDdl(long event) {
    lastDdl = event;
  }

  @Override
  public Map<Fingerprint, State> states() throws SQLException {
    if (beats % BEATS_BETWEEN_SETTINGS == 0) {
      serverProblems = BinlogSettings.problems(sql);
    }
    if (beats++ % BEATS_BETWEEN_TABLES == 0 || readBehind < lastDdl) {
      readBehind = visibleUpTo.getAsLong();
      MySqlTables tables = new MySqlTables(sql, names);
      Map<Fingerprint, State> read = new HashMap<>();
      for (CacheSettings cache : deployment.followed()) {
        List<Definition> all = tables.withAncestors(tablesOf(cache).toList());
        read.put(
            cache.fingerprint(),
            new State(
                "",
                Digest.of(all.toString()),
                "",
                all.stream()
                    .collect(toMap(Definition::name, table -> Digest.of(table.toString())))));
      }
      definitions = read;
    }
    String capture = Digest.of(serverProblems.toString());
    return ImmutableMap.copyOf(
        Maps.transformValues(
            definitions, state -> new State(capture, state.definition(), "", state.tables())));
  }

  @Override
  public Plans prepare() throws SQLException {
    MySqlTables tables = new MySqlTables(sql, names);
    Map<Fingerprint, Plan> usable = new LinkedHashMap<>();
    List<Definition> concerned = concerned(tables);
    List<Finding> problems = new ArrayList<>(serverProblems);
    problems.addAll(filterProblems(concerned));
    boolean isLogged = problems.isEmpty();
    CacheCheck.ofAll(deployment, tables)
        .forEach(
            (cache, check) -> {
              problems.addAll(check.problems());
              check.plan().ifPresent(plan -> usable.put(cache, plan));
            });
    columns = concerned.stream().collect(toMap(Definition::name, Definition::columns));
    // The rows of a table that is refused may be ones that Debezium fails on.
    needed =
        usable.values().stream()
            .flatMap(plan -> plan.routes().stream())
            .map(Plan.Route::table)
            .collect(toSet());
    if (captured != null && !captured.containsAll(needed)) {
      throw new SQLException(
          "further tables must be captured: " + Sets.difference(needed, captured));
    }
    return new Plans(isLogged ? usable : Map.of(), problems);
  }

  /** Says what {@link #prepare} would find, and tries each cache's query. */
  List<Finding> check() throws SQLException {
    MySqlTables tables = new MySqlTables(sql, names);
    List<Finding> findings = new ArrayList<>(filterProblems(concerned(tables)));
    for (CacheCheck check : CacheCheck.ofAll(deployment, tables).values()) {
      findings.addAll(check.report());
    }
    return findings;
  }

  private List<Definition> concerned(MySqlTables tables) throws SQLException {
    return tables.withAncestors(deployment.followed().stream().flatMap(this::tablesOf).toList());
  }

  private List<Finding> filterProblems(List<Definition> tables) throws SQLException {
    Set<String> databases = new TreeSet<>(Set.of(names.database()));
    tables.forEach(table -> databases.add(requireNonNull(table.name().schema())));
    return BinlogSettings.ofFilters(sql, databases);
  }

  private Stream<TableName> tablesOf(CacheSettings cache) {
    return cache.dependencies().stream().map(dependency -> names.resolve(dependency.table()));
  }
}
