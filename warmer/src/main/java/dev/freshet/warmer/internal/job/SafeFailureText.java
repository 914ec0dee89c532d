package dev.freshet.warmer.internal.job;

import dev.freshet.client.FreshetException;
import dev.freshet.client.LoadFailedException;
import dev.freshet.core.Exceptions;
import dev.freshet.warmer.WarmingException;
import java.sql.SQLException;
import java.util.regex.Pattern;

/** Describes a failure for logs and messages, leaving out any text that might quote row data. */
public final class SafeFailureText {
  /**
   * The SQLSTATE classes for connections, logins, resources, names and privileges, whose messages
   * are safe to show.
   */
  private static final Pattern NOT_ABOUT_DATA = Pattern.compile("(08|0A|28|3D|42|53|55|57).*");

  private SafeFailureText() {}

  public static String describe(Throwable failure) {
    Throwable problem = Exceptions.unwrap(failure);
    if (problem instanceof SQLException sql) {
      return sql.getSQLState() == null || NOT_ABOUT_DATA.matcher(sql.getSQLState()).matches()
          ? String.valueOf(sql.getMessage()).lines().findFirst().orElse("")
          : "the database answered with SQLSTATE " + sql.getSQLState();
    }
    if (problem instanceof LoadFailedException && problem.getCause() instanceof SQLException sql) {
      return describe(sql);
    }
    if (problem instanceof FreshetException || problem instanceof WarmingException) {
      return String.valueOf(problem.getMessage());
    }
    return Exceptions.describe(problem);
  }
}
