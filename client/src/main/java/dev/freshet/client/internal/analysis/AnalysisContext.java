package dev.freshet.client.internal.analysis;

import dev.freshet.core.sql.SqlDialect;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** What all steps of one statement's analysis share. It passes each fact to the collector once. */
final class AnalysisContext {
  /** The limit on visits to conditions and scopes, beyond which nothing more is narrowed. */
  private static final int MAX_STEPS = 1_000_000;

  private final AnalysisScope scope;
  private final DependencyCollector collector;
  private final Set<LoadFinding> findings = new HashSet<>();
  private final Set<Long> names = new HashSet<>();
  private boolean vouchable = true;
  private int steps;

  AnalysisContext(AnalysisScope scope, DependencyCollector collector) {
    this.scope = scope;
    this.collector = collector;
  }

  AnalysisScope scope() {
    return scope;
  }

  DependencyCollector collector() {
    return collector;
  }

  SqlDialect dialect() {
    return scope.syntax().dialect();
  }

  boolean isPostgres() {
    return dialect() == SqlDialect.POSTGRESQL;
  }

  void note(FindingKind kind, String subject, String detail) {
    note(new LoadFinding(kind, subject, detail));
  }

  void note(LoadFinding finding) {
    vouchable &= !finding.kind().preventsVouching();
    if (findings.add(finding)) {
      collector.note(finding);
    }
  }

  void dependOnName(long name) {
    if (names.add(name)) {
      collector.dependOnName(name);
    }
  }

  boolean isVouchable() {
    return vouchable;
  }

  /** Counts work that only serves narrowing, and returns whether it may go on. */
  boolean mayWork(int cost) {
    steps = Math.min(steps + cost, MAX_STEPS);
    return steps < MAX_STEPS;
  }

  /** Returns the text by which the server compares the name of a table, a schema or an alias. */
  String tableKey(String name) {
    return scope.syntax().foldsTableNames() ? name.toLowerCase(Locale.ROOT) : name;
  }

  /** Returns the text by which the server compares a column's name. */
  String columnKey(String name) {
    return isPostgres() ? name : name.toLowerCase(Locale.ROOT);
  }
}
