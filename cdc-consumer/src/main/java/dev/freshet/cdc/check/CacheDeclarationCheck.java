package dev.freshet.cdc.check;

import dev.freshet.cdc.database.CheckFinding;
import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.cdc.database.TableEligibility;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.SpellingSuggester;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Compares one cache's declaration with the database's catalog, and builds the cache's {@link
 * InvalidationPlan} if there is no problem. Used by {@code freshet check}, and by the catalog
 * watchers while the cdc-consumer runs.
 */
public final class CacheDeclarationCheck {
  private final CacheSettings cache;
  private final TableCatalog tables;
  private final CacheCheckFindings findings;
  private final List<InvalidationPlan.Route> routes = new ArrayList<>();

  /** The shape of the cache's key, taken from the first dependency that leads to a key. */
  private @Nullable KeyShape shape;

  /** Checks the tables, and has the server parse the queries. */
  public CacheDeclarationCheck(CacheSettings cache, TableCatalog tables) throws SQLException {
    this.cache = cache;
    this.tables = tables;
    this.findings = new CacheCheckFindings(cache);
    for (TableDependency dependency : cache.dependencies()) {
      Optional<? extends CatalogTable> table = tables.find(dependency.table());
      if (table.isEmpty()) {
        findings.problem(
            "There is no table " + dependency.table() + ".", suggest(dependency.table()));
      } else {
        check(dependency, table.get());
      }
    }
    if (shape != null) {
      checkFoldAndBloom(shape);
    }
    findings.all().addAll(new QueryCheck(tables, cache).findings());
  }

  /** Checks each of a deployment's caches and {@code evict} rules. */
  public static Map<Fingerprint, CacheDeclarationCheck> ofAll(
      DeploymentSettings deployment, TableCatalog tables) throws SQLException {
    Map<Fingerprint, CacheDeclarationCheck> checks = new LinkedHashMap<>();
    for (CacheSettings cache : deployment.cachesAndRules()) {
      checks.put(cache.fingerprint(), new CacheDeclarationCheck(cache, tables));
    }
    return checks;
  }

  /** Returns the problems that prevent the cdc-consumer from covering the cache. */
  public List<CheckFinding> problems() {
    return findings.all().stream().filter(CheckFinding::isProblem).toList();
  }

  /** Returns the findings of every level. */
  public List<CheckFinding> report() {
    return List.copyOf(findings.all());
  }

  /** Returns the cache's plan; empty if there are problems. */
  public Optional<InvalidationPlan> plan() {
    return findings.problemCount() > 0
        ? Optional.empty()
        : Optional.of(
            new InvalidationPlan(shape != null ? shape : KeyShape.untyped(cache.key()), routes));
  }

  private void check(TableDependency dependency, CatalogTable table) throws SQLException {
    long earlierProblems = findings.problemCount();
    if (!table.checkAsDependency(cache, findings)) {
      return;
    }
    InvalidationRouteCheck route =
        new InvalidationRouteCheck(cache, dependency, table, tables, findings);
    route.shape().ifPresent(own -> checkSameShape(own, table));
    if (findings.problemCount() == earlierProblems) {
      routes.addAll(route.routes());
    }
  }

  private void checkSameShape(KeyShape own, CatalogTable table) {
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

  private void checkFoldAndBloom(KeyShape key) {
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
    return SpellingSuggester.suggest(
        missing.toString(),
        (elsewhere.isEmpty() ? all : elsewhere).stream().map(TableName::toString).toList());
  }

  /** Reports, for every table of a database, whether the table could be a table cache. */
  public static List<TableEligibility> surveyAll(TableCatalog tables) throws SQLException {
    List<TableEligibility> surveys = new ArrayList<>();
    for (TableName table : tables.all()) {
      surveys.add(
          new TableEligibility(
              table,
              new CacheDeclarationCheck(CacheSettings.ofTable(table), tables)
                  .problems().stream().map(CheckFinding::text).findFirst()));
    }
    return surveys;
  }
}
