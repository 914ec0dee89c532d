package dev.freshet.cdc.postgres.catalog;

import static java.util.stream.Collectors.toMap;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.Exceptions;
import dev.freshet.core.TextDigest;
import dev.freshet.core.watch.WatchedRelation;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the definitions of all views, in which every name outside {@code pg_catalog} has its
 * schema. PostgreSQL locks a view's tables to write its definition. So a view stays unknown, and
 * unwatched, while a migration holds such a lock, and is tried again a second later.
 */
final class ViewDefinitionReader {
  private static final Logger log = LoggerFactory.getLogger(ViewDefinitionReader.class);
  private static final int BEATS_BETWEEN_RETRIES = 10;

  /**
   * The names of what each view uses. A rename changes the definition, and not the view's rows in
   * the catalog.
   */
  private static final String USES =
      """
      select r.ev_class, d.refobjid, (pg_identify_object(d.refclassid, d.refobjid, 0)).identity
      from pg_rewrite r,
      lateral (select distinct refclassid, refobjid from pg_depend
               where classid = 'pg_rewrite'::regclass and objid = r.oid offset 0) d
      where r.ev_class >= 16384 and r.ev_type = '1'
      order by 1, 2\
      """;

  /** The settings last for this one statement. */
  private static final String DEFINITION =
      """
      select pg_get_viewdef(?::int8::oid)
      where set_config('search_path', '', true) || set_config('lock_timeout', '5', true) is not null\
      """;

  /** A view, with a digest of everything that its definition's text depends on. */
  private record ViewVersion(long oid, String inputs) {}

  private final SqlConnection sql;
  private final Map<ViewVersion, String> definitions = new HashMap<>();

  /** The views whose definitions are unknown, each with the beat at which it is next tried. */
  private final Map<ViewVersion, Long> dueAt = new LinkedHashMap<>();

  private Map<Long, ViewVersion> current = Map.of();
  private long beats;

  ViewDefinitionReader(SqlConnection sql) {
    this.sql = sql;
  }

  /** Forgets the definitions that may have changed. Call this in the inventory's transaction. */
  void follow(CatalogInventory inventory) throws SQLException {
    ListMultimap<Long, String> uses =
        sql.grouped(
            USES,
            row -> row.getLong(1),
            row -> {
              ListedRelation used = inventory.relations().get(row.getLong(2));
              return row.getString(3) + (used == null ? "" : used.state());
            });
    current =
        inventory.relations().values().stream()
            .filter(relation -> relation.kind() == 'v')
            .map(
                view ->
                    new ViewVersion(view.oid(), TextDigest.of(view.state() + uses.get(view.oid()))))
            .collect(toMap(ViewVersion::oid, version -> version));
    Set<ViewVersion> versions = Set.copyOf(current.values());
    definitions.keySet().retainAll(versions);
    dueAt.keySet().retainAll(versions);
    Sets.difference(versions, definitions.keySet()).forEach(view -> dueAt.putIfAbsent(view, 0L));
  }

  /** Reads unknown definitions until the time is used up, and returns whether it read any. */
  boolean readDue(Duration budget) throws SQLException {
    beats++;
    Stopwatch spent = Stopwatch.createStarted();
    int known = definitions.size();
    for (ViewVersion view : List.copyOf(Maps.filterValues(dueAt, beat -> beat <= beats).keySet())) {
      if (spent.elapsed().compareTo(budget) > 0) {
        break;
      }
      String definition = read(view);
      if (definition.isEmpty()) {
        dueAt.put(view, beats + BEATS_BETWEEN_RETRIES);
      } else {
        dueAt.remove(view);
        definitions.put(view, definition);
      }
    }
    return definitions.size() > known;
  }

  WatchedRelation describe(ListedRelation view) {
    String definition = definitions.get(current.get(view.oid()));
    return definition == null
        ? WatchedRelation.unwatched(view.name())
        : WatchedRelation.view(view.name(), view.state(), definition);
  }

  /** Returns an empty text if the view is locked, or has just been dropped. */
  private String read(ViewVersion view) throws SQLException {
    try {
      return sql.text(DEFINITION, view.oid()).strip().replaceFirst(";$", "");
    } catch (SQLException e) {
      if (sql.connection().isClosed()) {
        throw e;
      }
      log.debug("Cannot read the view with the OID {} now: {}", view.oid(), Exceptions.describe(e));
      return "";
    }
  }
}
