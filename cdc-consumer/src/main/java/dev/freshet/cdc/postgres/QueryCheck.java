package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Finding;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Has the server parse a cache's query, without running it. */
final class QueryCheck {
  /**
   * A parameter's type, a function's overload and the rights of the reader are settled by a load.
   */
  private static final Set<String> UNDECIDED = Set.of("42P18", "42725", "42501");

  private QueryCheck() {}

  static Optional<Finding> of(Sql sql, CacheSettings cache) {
    if (!(cache.origin() instanceof Origin.Rows rows)) {
      return Optional.empty();
    }
    String subject = "cache " + cache.name();
    try (PreparedStatement statement = sql.connection().prepareStatement(rows.query().sql())) {
      ResultSetMetaData columns = statement.getMetaData();
      if (columns == null) {
        return Optional.of(
            Finding.problem(subject, "The query returns no rows.", "Write a SELECT."));
      }
      Set<String> labels = new HashSet<>();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        String label = columns.getColumnLabel(i);
        if (!labels.add(label)) {
          return Optional.of(
              Finding.warning(
                  subject,
                  "The query returns several columns named '%s'. The second is stored as '%s_2'."
                      .formatted(label, label),
                  "To choose the names, use AS."));
        }
      }
      return Optional.empty();
    } catch (SQLException e) {
      return UNDECIDED.contains(String.valueOf(e.getSQLState()))
          ? Optional.empty()
          : Optional.of(
              Finding.problem(
                  subject, "The query is refused: " + Failures.describe(e), "Correct `query`."));
    }
  }
}
