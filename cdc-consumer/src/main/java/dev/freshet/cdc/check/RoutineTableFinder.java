package dev.freshet.cdc.check;

import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.FromClauseScanner;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the tables that a query reads through stored functions, at any depth. The server does not
 * parse a function's body until the function runs. So this class takes table names from the body's
 * text, and asks the server what each name resolves to. A name that the function computes at run
 * time cannot be found.
 */
final class RoutineTableFinder {
  private final TableCatalog tables;
  private final Set<TableName> tablesRead = new LinkedHashSet<>();
  private final Set<String> definitions = new LinkedHashSet<>();
  private final Set<StoredRoutine> seen = new HashSet<>();

  /** The texts whose calls have not been followed yet. */
  private final Deque<StoredRoutine> callers = new ArrayDeque<>();

  private RoutineTableFinder(TableCatalog tables) {
    this.tables = tables;
  }

  /**
   * Extends the server's analysis of a query with what the query's functions read. The bodies of
   * the functions are added to {@link QueryAnalysis#views}.
   *
   * @param direct the server's analysis, or {@link QueryAnalysis#UNKNOWN} if the server could not
   *     parse the query. In that case the query's own text is searched for tables too.
   */
  static QueryAnalysis of(TableCatalog tables, NamedParameterQuery query, QueryAnalysis direct)
      throws SQLException {
    RoutineTableFinder search = search(tables, query, direct);
    return new QueryAnalysis(
        direct.labels(),
        List.copyOf(search.tablesRead),
        List.copyOf(search.definitions),
        direct.plan());
  }

  /** Returns the stored functions that a query calls, at any depth. */
  static Set<StoredRoutine> routinesOf(
      TableCatalog tables, NamedParameterQuery query, QueryAnalysis direct) throws SQLException {
    return search(tables, query, direct).seen;
  }

  private static RoutineTableFinder search(
      TableCatalog tables, NamedParameterQuery query, QueryAnalysis direct) throws SQLException {
    RoutineTableFinder search = new RoutineTableFinder(tables);
    StoredRoutine text = new StoredRoutine(query.text(), List.of());
    search.callers.add(text);
    search.add(direct);
    if (direct.equals(QueryAnalysis.UNKNOWN)) {
      search.addSourcesOf(text);
    }
    search.followCalls();
    return search;
  }

  private void followCalls() throws SQLException {
    while (!callers.isEmpty()) {
      StoredRoutine caller = callers.pop();
      String qualifiers = caller.body() + " " + String.join(" ", caller.schemas());
      for (StoredRoutine called :
          tables.routines(
              QueryTextCheck.callsAndOperators(caller.body()), SqlNameTokenizer.of(qualifiers))) {
        if (seen.add(called)) {
          definitions.add(called.body());
          callers.add(called);
          addSourcesOf(called);
        }
      }
    }
  }

  private void addSourcesOf(StoredRoutine routine) throws SQLException {
    for (List<String> name : FromClauseScanner.sources(routine.body())) {
      List<String> candidates =
          name.size() > 1 || routine.schemas().isEmpty()
              ? List.of(String.join(".", name))
              : routine.schemas().stream().map(schema -> schema + "." + name.get(0)).toList();
      for (String candidate : candidates) {
        Optional<QueryAnalysis> found = analyzeIfExists(candidate);
        if (found.isPresent()) {
          add(found.get());
          break;
        }
      }
    }
  }

  private void add(QueryAnalysis analysis) {
    tablesRead.addAll(analysis.tables());
    for (String view : analysis.views()) {
      if (definitions.add(view)) {
        callers.add(new StoredRoutine(view, List.of()));
      }
    }
  }

  /**
   * Analyzes a read of one table or view; empty if there is none of that name. The server reports
   * an unknown table or schema with SQLSTATE class 42 or 3F.
   */
  private Optional<QueryAnalysis> analyzeIfExists(String table) throws SQLException {
    try {
      return Optional.of(tables.analyze(NamedParameterQuery.parse("select 1 from " + table)));
    } catch (SQLException e) {
      if (String.valueOf(e.getSQLState()).matches("(42|3F)...")) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
