package dev.freshet.client;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.util.List;
import java.util.Set;

/**
 * What one load was seen to read. Tables are named as {@code schema.table}. A report holds no key
 * and no value. A declared cache's load that ran no observed SQL is trusted, and has no tables.
 */
public final class LoadReport {
  private final String cache;
  private final List<LoadFinding> findings;

  LoadReport(String cache, Set<LoadFinding> findings) {
    this.cache = cache;
    this.findings =
        findings.stream().filter(finding -> finding.kind() != FindingKind.INVALIDATED).toList();
  }

  /** Returns the name of the cache. */
  public String cache() {
    return cache;
  }

  /**
   * Whether the pipeline keeps the value fresh, so that it can be served for longer than the bound.
   */
  public boolean isVouched() {
    return unvouchedReasons().isEmpty();
  }

  /**
   * Returns why the value is not vouched for, as the {@code reason} tags of {@code
   * freshet.loads.unvouched}.
   */
  public Set<String> unvouchedReasons() {
    return findings.stream()
        .map(LoadFinding::kind)
        .filter(FindingKind::preventsVouching)
        .map(FindingKind::label)
        .collect(toSet());
  }

  /** Returns each table that the load read. */
  public Set<String> tables() {
    return LoadFinding.tablesOf(findings);
  }

  /**
   * Returns the tables of which the value depends on some rows only, or on those that {@code
   * depends-on} declares.
   */
  public Set<String> tablesByRow() {
    Set<String> tables = tables();
    tables.removeAll(
        LoadFinding.tablesOf(
            findings.stream().filter(finding -> !isNarrow(finding.kind())).toList()));
    return tables;
  }

  /**
   * Returns the tables that the cache's {@code depends-on} lacks, or declares in a way that the SQL
   * does not bear out.
   */
  public Set<String> misdeclaredTables() {
    return LoadFinding.tablesOf(
        findings.stream()
            .filter(finding -> finding.kind().effect() == FindingKind.FindingEffect.MISDECLARED)
            .toList());
  }

  /** Describes the load in words, as {@code freshet explain} does. */
  @Override
  public String toString() {
    return findings.stream().map(LoadFinding::text).collect(joining("; ", cache + ": ", ""));
  }

  private static boolean isNarrow(FindingKind kind) {
    return kind == FindingKind.BY_ROW
        || kind == FindingKind.BY_ROW_ON_INSERT
        || kind == FindingKind.DECLARED
        || kind.effect() == FindingKind.FindingEffect.MISDECLARED;
  }
}
