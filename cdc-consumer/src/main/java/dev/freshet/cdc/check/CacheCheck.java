package dev.freshet.cdc.check;

import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.Spelling;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Compares one cache's declaration with the catalog, and makes its plan if nothing is wrong. */
public final class CacheCheck {
  private final CacheSettings cache;
  private final Tables tables;
  private final Findings findings;
  private final List<Plan.Route> routes = new ArrayList<>();

  /** Set by the first dependency that leads to a key. */
  private @Nullable KeyShape shape;

  /** Checks the tables, and has the server parse the queries. */
  public CacheCheck(CacheSettings cache, Tables tables) throws SQLException {
    this.cache = cache;
    this.tables = tables;
    this.findings = new Findings(cache);
    for (Dependency dependency : cache.dependencies()) {
      Optional<? extends Table> table = tables.find(dependency.table());
      if (table.isEmpty()) {
        findings.problem(
            "There is no table " + dependency.table() + ".", suggest(dependency.table()));
      } else {
        check(dependency, table.get());
      }
    }
    if (shape != null) {
      checkSpellings(shape);
    }
    findings.all().addAll(new QueryCheck(tables, cache).findings());
  }

  /** Checks each of a deployment's caches and rules. */
  public static Map<Fingerprint, CacheCheck> ofAll(Deployment deployment, Tables tables)
      throws SQLException {
    Map<Fingerprint, CacheCheck> checks = new LinkedHashMap<>();
    for (CacheSettings cache : deployment.followed()) {
      checks.put(cache.fingerprint(), new CacheCheck(cache, tables));
    }
    return checks;
  }

  /** Returns what keeps the cache from being followed. */
  public List<Finding> problems() {
    return findings.all().stream().filter(Finding::isProblem).toList();
  }

  /** Returns all that was found. */
  public List<Finding> report() {
    return List.copyOf(findings.all());
  }

  /** Empty if there are problems. */
  public Optional<Plan> plan() {
    return findings.problems() > 0
        ? Optional.empty()
        : Optional.of(new Plan(shape != null ? shape : KeyShape.untyped(cache.key()), routes));
  }

  private void check(Dependency dependency, Table table) throws SQLException {
    long earlierProblems = findings.problems();
    if (!table.vet(cache, findings)) {
      return;
    }
    RouteCheck route = new RouteCheck(cache, dependency, table, tables, findings);
    route.shape().ifPresent(own -> agreeOn(own, table));
    if (findings.problems() == earlierProblems) {
      routes.addAll(route.routes());
    }
  }

  private void agreeOn(KeyShape own, Table table) {
    if (shape == null) {
      shape = own;
    } else if (!shape.types().equals(own.types())) {
      findings.problem(
          "The key is "
              + own.types()
              + " in "
              + table.name()
              + ", but "
              + shape.types()
              + " in an earlier dependency.",
          "Give the columns one type, or drop `key` from this dependency so that it flushes.");
    }
  }

  private void checkSpellings(KeyShape key) {
    if (!cache.folded().isEmpty()
        && !key.isCollated()
        && !key.types().contains(KeyType.FOLDED_TEXT)) {
      findings.problem("No part of the key that `fold` names is text.", "Remove `fold`.");
    }
    if (key.isCollated() && cache.bloom().isPresent()) {
      findings.warning(
          "`bloom` has no effect, because several spellings of the key find one row.",
          "Remove `bloom`, or give the column a binary collation.");
    }
  }

  private String suggest(TableName missing) throws SQLException {
    List<TableName> all = tables.all();
    List<TableName> elsewhere =
        all.stream().filter(other -> other.table().equalsIgnoreCase(missing.table())).toList();
    return Spelling.suggest(
        missing.toString(),
        (elsewhere.isEmpty() ? all : elsewhere).stream().map(TableName::toString).toList());
  }

  /** Surveys every table of a database. */
  public static List<TableSurvey> surveyAll(Tables tables) throws SQLException {
    List<TableSurvey> surveys = new ArrayList<>();
    for (TableName table : tables.all()) {
      surveys.add(
          new TableSurvey(
              table,
              new CacheCheck(CacheSettings.ofTable(table), tables)
                  .problems().stream().map(Finding::text).findFirst()));
    }
    return surveys;
  }
}
