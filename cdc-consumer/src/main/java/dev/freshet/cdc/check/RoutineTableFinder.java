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
 * Finds what a query reads through stored functions, at any depth. The server does not parse a
 * function's body until it runs, so the tables are taken from the body's text, and the server is
 * asked what each name means. A name that the function computes cannot be found.
 */
final class RoutineTableFinder {
  private final TableCatalog tables;
  private final Set<TableName> read = new LinkedHashSet<>();
  private final Set<String> definitions = new LinkedHashSet<>();
  private final Set<StoredRoutine> seen = new HashSet<>();

  /** The texts whose calls have not been followed yet. */
  private final Deque<StoredRoutine> callers = new ArrayDeque<>();

  private RoutineTableFinder(TableCatalog tables) {
    this.tables = tables;
  }

  /**
   * Adds to what the server has told of a query. The bodies of functions join the views.
   *
   * @param direct {@link QueryAnalysis#UNKNOWN} if the server could not parse the query, whose own
   *     text is then searched for tables too
   */
  static QueryAnalysis of(TableCatalog tables, NamedParameterQuery query, QueryAnalysis direct)
      throws SQLException {
    RoutineTableFinder search = search(tables, query, direct);
    return new QueryAnalysis(
        direct.labels(), List.copyOf(search.read), List.copyOf(search.definitions), direct.plan());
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
      List<String> meanings =
          name.size() > 1 || routine.schemas().isEmpty()
              ? List.of(String.join(".", name))
              : routine.schemas().stream().map(schema -> schema + "." + name.get(0)).toList();
      for (String meaning : meanings) {
        Optional<QueryAnalysis> found = readIfExists(meaning);
        if (found.isPresent()) {
          add(found.get());
          break;
        }
      }
    }
  }

  private void add(QueryAnalysis reading) {
    read.addAll(reading.tables());
    for (String view : reading.views()) {
      if (definitions.add(view)) {
        callers.add(new StoredRoutine(view, List.of()));
      }
    }
  }

  /** The standard's classes 42 and 3F hold the refusals of a name that is no table or schema. */
  private Optional<QueryAnalysis> readIfExists(String table) throws SQLException {
    try {
      return Optional.of(tables.read(NamedParameterQuery.parse("select 1 from " + table)));
    } catch (SQLException e) {
      if (String.valueOf(e.getSQLState()).matches("(42|3F)...")) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
