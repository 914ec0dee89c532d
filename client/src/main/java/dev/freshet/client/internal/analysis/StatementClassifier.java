package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.sql.ParsedStatement;
import dev.freshet.client.internal.sql.RoutineUse;
import dev.freshet.client.internal.sql.RoutineUse.RoutineSyntax;
import dev.freshet.client.internal.sql.SqlExpression;
import dev.freshet.client.internal.sql.SqlExpression.Placeholder;
import dev.freshet.client.internal.sql.SqlExpression.SqlLiteral;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.core.watch.WatchCatalog;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Notes whatever makes a statement's or a view's result depend on more than its tables. */
final class StatementClassifier {
  private static final Pattern RELATIVE_TIME =
      Pattern.compile(
          "(?<![a-z])(?:now|today|tomorrow|yesterday)(?![a-z])", Pattern.CASE_INSENSITIVE);

  private final AnalysisContext context;
  private final Connection connection;

  StatementClassifier(AnalysisContext context, Connection connection) {
    this.context = context;
    this.connection = connection;
  }

  /**
   * Classifies one text.
   *
   * @param texts the literals and placeholders, by identity, that are known to be read as text
   */
  void classify(
      ParsedStatement statement, List<@Nullable Object> parameters, Set<SqlExpression> texts) {
    if (statement.locksRows()) {
      context.note(LoadFinding.of(FindingKind.WRITE));
    }
    statement.routines().forEach(this::classify);
    WatchCatalog catalog = context.scope().catalog();
    if (catalog != null
        && context.isPostgres()
        && hasRoutine(catalog, WatchCatalog.IMPLICIT_CAST)) {
      context.note(FindingKind.UNKNOWN_FUNCTION, WatchCatalog.IMPLICIT_CAST, "");
    }
    for (SqlExpression candidate : statement.possibleTimes()) {
      Object value =
          candidate instanceof Placeholder placeholder
              ? parameters.get(placeholder.index())
              : ((SqlLiteral) candidate).value();
      if (!texts.contains(candidate) && namesRelativeTime(value)) {
        context.note(FindingKind.CLOCK, "a string", "");
      }
    }
  }

  /** Checks a name that PostgreSQL takes for a function's if the row has no such column. */
  void classifyPossibleRowFunction(String name) {
    WatchCatalog catalog = context.scope().catalog();
    if (catalog != null && context.isPostgres()) {
      context.dependOnName(WatchCatalog.nameOfRoutine(name));
      if (catalog.hasRowFunction(name)) {
        context.note(FindingKind.UNKNOWN_FUNCTION, name, "");
      }
    }
  }

  private void classify(RoutineUse use) {
    Optional<FindingKind> problem = BuiltInFunctions.problemOf(use, context.dialect());
    if (problem.isPresent() && !isBuiltIntoThisServer(use)) {
      FindingKind kind = problem.get();
      context.note(kind, kind == FindingKind.SESSION_STATE ? "" : use.name(), "");
    } else if (mayBeOverloaded(use)) {
      context.note(FindingKind.UNKNOWN_FUNCTION, use.name(), "");
    }
  }

  /** On MySQL, a built-in function always wins over a stored one of the same name. */
  private boolean mayBeOverloaded(RoutineUse use) {
    WatchCatalog catalog = context.scope().catalog();
    boolean isCast =
        use.syntax() == RoutineSyntax.CAST || use.syntax() == RoutineSyntax.CONSTANT_CAST;
    if (catalog == null || !context.isPostgres()) {
      return false;
    }
    boolean toBuiltInType = isCast && BuiltInFunctions.isPostgresType(use.name());
    return (use.syntax() == RoutineSyntax.CAST && hasRoutine(catalog, WatchCatalog.ANY_CAST))
        || (!toBuiltInType && hasRoutine(catalog, use.name()));
  }

  private boolean hasRoutine(WatchCatalog catalog, String name) {
    context.dependOnName(WatchCatalog.nameOfRoutine(name));
    return catalog.hasRoutine(name);
  }

  private boolean isBuiltIntoThisServer(RoutineUse use) {
    if (context.isPostgres()
        || use.syntax() == RoutineSyntax.USER_CALL
        || !BuiltInFunctions.isOnOneServer(use.name())) {
      return false;
    }
    try {
      // Both drivers know the version from the handshake.
      String version = connection.getMetaData().getDatabaseProductVersion();
      return BuiltInFunctions.isOnlyOn(version.contains("MariaDB"), use.name());
    } catch (SQLException closed) {
      return false;
    }
  }

  private static boolean namesRelativeTime(@Nullable Object value) {
    return value instanceof List<?> elements
        ? elements.stream().anyMatch(StatementClassifier::namesRelativeTime)
        : value != null
            && (value instanceof CharSequence
                || value.getClass().getName().equals("org.postgresql.util.PGobject"))
            && RELATIVE_TIME.matcher(String.valueOf(value)).find();
  }
}
