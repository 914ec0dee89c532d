package dev.freshet.cdc.check;

import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.FromClauses;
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
final class IndirectReads {
  private final Tables tables;
  private final Set<TableName> read = new LinkedHashSet<>();
  private final Set<String> definitions = new LinkedHashSet<>();
  private final Set<Routine> seen = new HashSet<>();

  /** The texts whose calls have not been followed yet. */
  private final Deque<Routine> callers = new ArrayDeque<>();

  private IndirectReads(Tables tables) {
    this.tables = tables;
  }

  /**
   * Adds to what the server has told of a query. The bodies of functions join the views.
   *
   * @param direct {@link Reading#UNKNOWN} if the server could not parse the query, whose own text
   *     is then searched for tables too
   */
  static Reading of(Tables tables, Query query, Reading direct) throws SQLException {
    IndirectReads search = search(tables, query, direct);
    return new Reading(
        direct.labels(), List.copyOf(search.read), List.copyOf(search.definitions), direct.plan());
  }

  /** Returns the stored functions that a query calls, at any depth. */
  static Set<Routine> routinesOf(Tables tables, Query query, Reading direct) throws SQLException {
    return search(tables, query, direct).seen;
  }

  private static IndirectReads search(Tables tables, Query query, Reading direct)
      throws SQLException {
    IndirectReads search = new IndirectReads(tables);
    Routine text = new Routine(query.text(), List.of());
    search.callers.add(text);
    search.add(direct);
    if (direct.equals(Reading.UNKNOWN)) {
      search.addSourcesOf(text);
    }
    search.followCalls();
    return search;
  }

  private void followCalls() throws SQLException {
    while (!callers.isEmpty()) {
      Routine caller = callers.pop();
      String qualifiers = caller.body() + " " + String.join(" ", caller.schemas());
      for (Routine called :
          tables.routines(QueryText.callsAndOperators(caller.body()), SqlWords.of(qualifiers))) {
        if (seen.add(called)) {
          definitions.add(called.body());
          callers.add(called);
          addSourcesOf(called);
        }
      }
    }
  }

  private void addSourcesOf(Routine routine) throws SQLException {
    for (List<String> name : FromClauses.sources(routine.body())) {
      List<String> meanings =
          name.size() > 1 || routine.schemas().isEmpty()
              ? List.of(String.join(".", name))
              : routine.schemas().stream().map(schema -> schema + "." + name.get(0)).toList();
      for (String meaning : meanings) {
        Optional<Reading> found = readIfExists(meaning);
        if (found.isPresent()) {
          add(found.get());
          break;
        }
      }
    }
  }

  private void add(Reading reading) {
    read.addAll(reading.tables());
    for (String view : reading.views()) {
      if (definitions.add(view)) {
        callers.add(new Routine(view, List.of()));
      }
    }
  }

  /** The standard's classes 42 and 3F hold the refusals of a name that is no table or schema. */
  private Optional<Reading> readIfExists(String table) throws SQLException {
    try {
      return Optional.of(tables.read(Query.parse("select 1 from " + table)));
    } catch (SQLException e) {
      if (String.valueOf(e.getSQLState()).matches("(42|3F)...")) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
