package dev.freshet.cdc.database;

import static java.util.stream.Collectors.toSet;

import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.WatchCatalog;
import dev.freshet.core.watch.WatchedRelation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The database as {@code watch} sees it at one moment.
 *
 * @param database as in {@link WatchCatalog}, like {@code routines} and {@code rowFunctions}
 * @param tables the tables whose changes the log shows from now on
 * @param others every other relation
 */
public record WatchPlan(
    String database,
    Map<TableName, WatchedTablePlan> tables,
    List<WatchedRelation> others,
    Set<String> routines,
    Set<String> rowFunctions) {

  /** Returns this plan with every table unwatched. */
  public WatchPlan withoutTables() {
    return new WatchPlan(
        database,
        Map.of(),
        Stream.concat(others.stream(), tables.keySet().stream().map(WatchedRelation::unwatched))
            .toList(),
        routines,
        rowFunctions);
  }

  public Set<TableName> names() {
    return Stream.concat(tables.keySet().stream(), others.stream().map(WatchedRelation::name))
        .collect(toSet());
  }

  /** Returns this plan with every view unwatched. */
  public WatchPlan withoutViews() {
    return new WatchPlan(
        database,
        tables,
        others.stream()
            .map(
                other ->
                    other.kind() == WatchedRelation.RelationKind.VIEW
                        ? WatchedRelation.unwatched(other.name())
                        : other)
            .toList(),
        routines,
        rowFunctions);
  }

  /** Returns the catalog, in which the given tables are listed as unwatched. */
  public WatchCatalog catalogWithout(Set<TableName> uncovered) {
    List<WatchedRelation> relations = new ArrayList<>(others);
    tables.forEach(
        (name, table) ->
            relations.add(
                uncovered.contains(name) ? WatchedRelation.unwatched(name) : table.relation()));
    return new WatchCatalog(database, relations, routines, rowFunctions);
  }
}
