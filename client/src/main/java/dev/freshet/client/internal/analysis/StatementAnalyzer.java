package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.sql.SqlSyntax;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a statement that a loader is about to run into tags and findings. Thread-safe. */
public final class StatementAnalyzer {
  /**
   * Analyses one statement. Throws nothing but the failure of a query on {@code connection}.
   *
   * @param parameters the bound values in order. An element is null for SQL's NULL, a {@link List}
   *     for an array, and {@link #UNKNOWN_VALUE} if the value cannot be seen.
   * @param connection the statement's connection, on which a query is not observed
   */
  public void analyze(
      String sql,
      List<@Nullable Object> parameters,
      AnalysisScope scope,
      Connection connection,
      DependencyCollector collector)
      throws SQLException {
    collector.note(new LoadFinding(FindingKind.UNANALYSABLE, "", "its syntax"));
  }

  public boolean onlyReads(String sql, SqlSyntax syntax) {
    return false;
  }

  /** Stands for a parameter that was set from a stream, or in another way that hides its value. */
  public static final Object UNKNOWN_VALUE = new Object();
}
