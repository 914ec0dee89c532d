package dev.freshet.cdc.mysql;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import dev.freshet.cdc.check.Findings;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.Dialect;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Follows a dependency's foreign keys upwards, to the logged changes that cascade into its rows.
 * Where a parent's row holds what leads to the key, it stands in for its children. Elsewhere its
 * change flushes the cache.
 */
final class Cascades {
  private final MySqlTables tables;
  private final TableName child;
  private final Findings findings;
  private final Set<Plan.Route> routes = new LinkedHashSet<>();

  private Cascades(MySqlTables tables, TableName child, Findings findings) {
    this.tables = tables;
    this.child = child;
    this.findings = findings;
  }

  /** Returns a table's own route, and one for each change of another that cascades into it. */
  static List<Plan.Route> from(Plan.Route own, MySqlTables tables, Findings findings)
      throws SQLException {
    Cascades cascades = new Cascades(tables, own.table(), findings);
    cascades.follow(own);
    cascades.routes.stream()
        .filter(route -> route.way() instanceof Plan.Flush && !(own.way() instanceof Plan.Flush))
        .collect(
            groupingBy(
                Plan.Route::table,
                LinkedHashMap::new,
                mapping(Plan.Route::on, toCollection(TreeSet::new))))
        .forEach(
            (parent, changes) ->
                findings.warning(
                    "Each "
                        + changes.stream()
                            .map(
                                on ->
                                    on == Plan.On.DELETE
                                        ? "delete"
                                        : "change of a referenced column")
                            .collect(joining(" or "))
                        + " in "
                        + parent
                        + " flushes the cache: it cascades into "
                        + own.table()
                        + ", and the binlog does not say which rows.",
                    "If that is frequent, have the application change the rows of "
                        + own.table()
                        + " itself, and drop the foreign key's action."));
    return List.copyOf(cascades.routes);
  }

  private void follow(Plan.Route route) throws SQLException {
    if (!routes.add(route)) {
      return;
    }
    Optional<Definition> table = tables.definition(route.table());
    if (table.isEmpty()) {
      findings.problem(
          "Changes to "
              + route.table()
              + " cascade into "
              + child
              + ", and Freshet's user cannot see that table.",
          "GRANT SELECT ON " + Dialect.MYSQL.name(route.table()) + " TO " + tables.account() + ";");
      return;
    }
    table.get().toCapture().ifPresent(findings::problem);
    for (ForeignKey key : table.get().cascades()) {
      boolean deletes = route.on() != Plan.On.UPDATE;
      boolean updates =
          route.on() != Plan.On.DELETE
              && (route.watched().isEmpty()
                  || key.changesAnyOf(route.watched())
                  || hasGenerated(table.get()));
      if ((deletes && key.onDelete() == ForeignKey.Action.CASCADE)
          || (updates && key.onDelete() == ForeignKey.Action.SET_NULL)) {
        follow(toParent(route, key, Plan.On.DELETE));
      }
      if (updates && key.onUpdate() != ForeignKey.Action.NONE) {
        follow(toParent(route, key, Plan.On.UPDATE));
      }
    }
  }

  private Plan.Route toParent(Plan.Route route, ForeignKey key, Plan.On on) {
    Optional<List<String>> columns =
        key.inParent(route.columns()).filter(any -> !(route.way() instanceof Plan.Flush));
    return new Plan.Route(
        key.parent(),
        on,
        columns.isPresent() ? route.way() : new Plan.Flush("changed, which cascades into " + child),
        columns.orElse(List.of()),
        /* oldValuesLogged= */ true,
        on == Plan.On.UPDATE ? key.referenced() : List.of());
  }

  /** A generated column may change with any other. */
  private static boolean hasGenerated(Definition table) {
    return table.columns().stream().anyMatch(MySqlColumn::isGenerated);
  }
}
