package dev.freshet.client.internal.sql;

import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;

/** Ends the analysis of a statement. It is an expected outcome, and so has no stack trace. */
public final class RefusedSqlException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final FindingKind kind;
  private final String construct;

  /**
   * Refuses a statement that cannot be analysed.
   *
   * @param construct fixed words that complete "because of", and never a part of the statement
   */
  public RefusedSqlException(String construct) {
    this(FindingKind.UNANALYSABLE, construct);
  }

  private RefusedSqlException(FindingKind kind, String construct) {
    super(construct, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    this.kind = kind;
    this.construct = construct;
  }

  static RefusedSqlException write() {
    return new RefusedSqlException(FindingKind.WRITE, "");
  }

  public LoadFinding finding() {
    return new LoadFinding(kind, "", construct);
  }
}
