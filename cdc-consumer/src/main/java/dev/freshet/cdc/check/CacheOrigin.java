package dev.freshet.cdc.check;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.Query;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.core.sql.Dialect;
import dev.freshet.core.sql.OriginQuery;
import dev.freshet.core.sql.QueryNames;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Works out what a loader's connection must have in common with the cdc-consumer's for one cache.
 * The checks have compared the cache with what its names mean on the cdc-consumer's connection, so
 * they hold for any connection on which the names mean the same.
 */
final class CacheOrigin {
  /** What gives other rows to another role or session, even from the captured tables. */
  private static final Pattern READS_SESSION =
      Pattern.compile(
          "(?i)(?<![\\w.\"`])(?:current_user|session_user|system_user|current_role)\\b"
              + "|\\b(?:user|pg_has_role|has_\\w+_privilege|current_setting)\\s*+\\(");

  private CacheOrigin() {}

  /** Returns empty if the cache's query depends on who asks, so that no origin can be right. */
  static Optional<CapturedOrigin> of(CacheSettings cache, Tables tables, Connection connection)
      throws SQLException {
    Dialect dialect = Dialect.of(connection);
    QueryNames names = QueryNames.of(cache);
    boolean usesDependencyNames = !(cache.origin() instanceof Origin.Rows);
    if (cache.origin() instanceof Origin.Rows rows) {
      Reading direct = read(tables, rows.query());
      Reading all = IndirectReads.of(tables, rows.query(), direct);
      if (Stream.of(Stream.of(rows.query().text()), all.views().stream(), all.plan().stream())
          .flatMap(texts -> texts)
          .anyMatch(text -> READS_SESSION.matcher(Query.withoutLiterals(text)).find())) {
        return Optional.empty();
      }
      // On PostgreSQL, the names in a function's body follow the search path of its caller.
      usesDependencyNames =
          IndirectReads.routinesOf(tables, rows.query(), direct).stream()
              .filter(routine -> routine.schemas().isEmpty())
              .anyMatch(routine -> !QueryNames.unqualifiedTables(routine.body()).isEmpty());
    }
    Set<String> labels = new HashSet<>();
    if (dialect == Dialect.POSTGRESQL || usesDefaultDatabase(cache, names, tables)) {
      labels.add(ConnectionOrigin.DATABASE);
    }
    names.tables().forEach(table -> labels.add(ConnectionOrigin.table(table)));
    names.functions().forEach(function -> labels.add(ConnectionOrigin.function(function)));
    if (usesDependencyNames) {
      names.dependencies().forEach(table -> labels.add(ConnectionOrigin.table(table)));
    }
    ConnectionOrigin own = OriginQuery.of(dialect, cache).ask(connection);
    return Optional.of(CapturedOrigin.of(own, labels::contains));
  }

  private static boolean usesDefaultDatabase(CacheSettings cache, QueryNames names, Tables tables)
      throws SQLException {
    return cache.origin() instanceof Origin.Rows
        ? !names.tables().isEmpty() || !tables.opaqueFunctions(names.functions()).isEmpty()
        : cache.dependencies().stream().anyMatch(each -> each.table().schema() == null);
  }

  private static Reading read(Tables tables, Query query) throws SQLException {
    try {
      return tables.read(query);
    } catch (SQLException e) {
      if (tables.isUndecided(e)) {
        return Reading.UNKNOWN;
      }
      throw e;
    }
  }
}
