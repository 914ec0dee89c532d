package dev.freshet.cdc.database;

import java.sql.SQLException;

/**
 * One line of {@code freshet check}.
 *
 * @param fix the statement or setting that mends it; empty if there is nothing to do
 */
public record Finding(Level level, String subject, String text, String fix) {
  /** How much a finding matters. Only a problem stops {@code freshet run}. */
  public enum Level {
    OK,
    WARNING,
    PROBLEM
  }

  /** Something that is as it should be. */
  public static Finding ok(String subject, String text) {
    return new Finding(Level.OK, subject, text, "");
  }

  /** A risk, or something that Freshet will mend by itself at some cost. */
  public static Finding warning(String subject, String text, String fix) {
    return new Finding(Level.WARNING, subject, text, fix);
  }

  /** Something that would break a promise. */
  public static Finding problem(String subject, String text, String fix) {
    return new Finding(Level.PROBLEM, subject, text, fix);
  }

  /** A database that cannot be checked at all. */
  public static Finding unreachable(Connector database, SQLException cause) {
    return problem(
        "database",
        "Cannot use " + database + ": " + cause.getMessage(),
        "Check database.url, database.user and database.password, and that the server is up.");
  }

  /** Whether this would break a promise. */
  public boolean isProblem() {
    return level == Level.PROBLEM;
  }
}
