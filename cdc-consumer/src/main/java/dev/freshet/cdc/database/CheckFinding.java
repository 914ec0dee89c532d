package dev.freshet.cdc.database;

import dev.freshet.core.settings.Fingerprint;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/**
 * One line of {@code freshet check}.
 *
 * @param fix the statement or setting that fixes the finding; empty if there is nothing to do
 * @param confinedTo the only caches that the finding affects; empty if it affects the whole
 *     deployment
 */
public record CheckFinding(
    Level level, String subject, String text, String fix, Optional<Set<Fingerprint>> confinedTo) {
  /** How much a finding matters. */
  public enum Level {
    OK,
    WARNING,
    PROBLEM
  }

  /** Something that is as it should be. */
  public static CheckFinding ok(String subject, String text) {
    return new CheckFinding(Level.OK, subject, text, "", Optional.empty());
  }

  /** A risk, or something that Freshet will fix by itself at some cost. */
  public static CheckFinding warning(String subject, String text, String fix) {
    return new CheckFinding(Level.WARNING, subject, text, fix, Optional.empty());
  }

  /** Something that would break a promise. */
  public static CheckFinding problem(String subject, String text, String fix) {
    return new CheckFinding(Level.PROBLEM, subject, text, fix, Optional.empty());
  }

  /** A database that cannot be checked at all. */
  public static CheckFinding unreachable(DatabaseConnector database, SQLException cause) {
    return problem(
        "database",
        "Cannot use " + database + ": " + cause.getMessage(),
        "Check database.url, database.user and database.password, and that the server is up.");
  }

  /** Returns a copy of this finding that affects only the given caches. */
  public CheckFinding confineTo(Set<Fingerprint> caches) {
    return new CheckFinding(level, subject, text, fix, Optional.of(caches));
  }

  /** Whether no cache can be served until this finding is fixed. */
  public boolean stopsEveryCache() {
    return isProblem() && confinedTo.isEmpty();
  }

  /** Whether this would break a promise. */
  public boolean isProblem() {
    return level == Level.PROBLEM;
  }
}
