package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Plan;
import dev.freshet.core.Failures;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out how the rows of one dependency lead to keys, and notes what prevents that. */
final class RouteCheck {
  private final CacheSettings cache;
  private final Dependency dependency;
  private final Relation root;
  private final TableRules rules;
  private final Findings findings;
  private final List<String> columns;
  private Plan.Way way = new Plan.Flush();
  private @Nullable KeyShape shape;

  RouteCheck(
      CacheSettings cache, Dependency dependency, Relation root, Tables tables, Findings findings)
      throws SQLException {
    this.cache = cache;
    this.dependency = dependency;
    this.root = root;
    this.rules = tables.rules();
    this.findings = findings;
    this.columns =
        dependency.key() instanceof Dependency.PrimaryKey ? root.primaryKey() : leading(dependency);
    dependency
        .columns()
        .forEach(column -> rules.toLogged(root, column).ifPresent(findings::problem));
    if (dependency.key() instanceof Dependency.Via via) {
      followVia(via, tables);
    } else if (!(dependency.key() instanceof Dependency.NoKey)) {
      followKey();
    }
  }

  /** Returns the columns whose change counts, for a dependency that has {@code columns}. */
  static List<String> watched(Dependency dependency) {
    return Stream.concat(leading(dependency).stream(), dependency.columns().stream())
        .distinct()
        .toList();
  }

  /** Empty if the rows lead to no key. */
  Optional<KeyShape> shape() {
    return Optional.ofNullable(shape);
  }

  List<Plan.Route> routesFrom(List<Relation> leaves) {
    List<Plan.Route> routes = leaves.stream().map(this::routeFrom).toList();
    boolean allLogged = routes.stream().allMatch(Plan.Route::oldValuesLogged);
    if (allLogged || dependency.orFlush()) {
      findings.ok(dependency.table() + ": " + effect(allLogged));
    }
    return routes;
  }

  private Plan.Route routeFrom(Relation leaf) {
    boolean logged = leaf.identity().containsAll(columns);
    if (!logged && !dependency.orFlush()) {
      findings.problem(
          "The log does not show the old "
              + columns
              + " of "
              + leaf.name()
              + ", so an update or delete could not name the entry to drop.",
          rules.toLogOldValues(leaf, columns));
    }
    List<String> watched = dependency.columns().isEmpty() ? List.of() : watched(dependency);
    if (!leaf.identity().containsAll(watched)) {
      findings.warning(
          "The log does not show the old "
              + watched
              + " of "
              + leaf.name()
              + ", so `columns` has no effect: every update counts.",
          rules.toLogAllValues(leaf));
      watched = List.of();
    }
    return new Plan.Route(leaf.name(), way, columns, logged, watched);
  }

  private String effect(boolean allLogged) {
    if (columns.isEmpty()) {
      return way instanceof Plan.Flush
          ? "any change flushes the cache."
          : "any change invalidates the one value.";
    }
    String how =
        way instanceof Plan.Via ? "the keys that `via` finds for " + columns : "by key " + columns;
    return allLogged
        ? "a change invalidates " + how + "."
        : "an insert invalidates " + how + "; an update or delete flushes the cache.";
  }

  private void followKey() {
    way = new Plan.Direct();
    if (cache.isByPrimaryKey() && columns.isEmpty()) {
      findings.problem(
          root.name() + " has no primary key.", "Set `key` to columns that are unique together.");
    } else if (areFree(columns.stream().map(column -> rules.toLogged(root, column)))) {
      adopt(
          root.name() + ".",
          columns.stream().map(column -> root.column(column).orElseThrow()).toList());
    }
    if (shape != null && cache.origin() instanceof Origin.Row) {
      requireUnique(shape.types());
    }
  }

  private void requireUnique(List<KeyType> types) {
    List<String> compared =
        IntStream.range(0, columns.size())
            .mapToObj(
                i ->
                    types.get(i) == KeyType.FOLDED_TEXT
                        ? "lower(" + columns.get(i) + ")"
                        : columns.get(i))
            .toList();
    if (root.uniqueKeys().stream().noneMatch(compared::containsAll)) {
      findings.problem(
          compared + " is not unique in " + root.name() + ", and a `table` cache holds one row.",
          "Add a unique index on it, or use a `query` cache.");
    }
  }

  private void followVia(Dependency.Via via, Tables tables) throws SQLException {
    if (!areFree(columns.stream().map(column -> rules.toParameter(root, column)))) {
      return;
    }
    String subject = "The `via` query of " + dependency.table();
    ViaQuery query;
    try {
      query = tables.describe(via, root, cache.key());
    } catch (SQLException e) {
      findings.problem(
          subject + " is refused: " + Failures.describe(e),
          Reading.NO_PRIVILEGE.equals(e.getSQLState())
              ? "GRANT SELECT on the tables that it reads to Freshet's user."
              : "Correct `via`. It must return one column for each part of the key.");
      return;
    }
    way = query.plan();
    adopt(subject + ": ", query.key());
    if (!(cache.origin() instanceof Origin.Foreign)) {
      for (TableName link : tables.undeclared(query.reads(), cache)) {
        findings.problem(
            subject
                + " reads "
                + link
                + ", which depends-on lacks, so a link that is removed there would hide a key.",
            "Add `- {table: " + link + "}`, with a `key` or `via` if a row leads to one.");
      }
    }
  }

  private void adopt(String owner, List<Column> key) {
    List<String> names = cache.isByPrimaryKey() ? columns : cache.key();
    IntPredicate folded = i -> cache.folded().contains(names.get(i));
    if (areFree(
        IntStream.range(0, key.size())
            .mapToObj(i -> rules.toKey(owner, key.get(i), folded.test(i))))) {
      shape =
          new KeyShape(
              names,
              IntStream.range(0, key.size())
                  .mapToObj(i -> key.get(i).keyType(folded.test(i)).orElseThrow())
                  .toList());
    }
  }

  private boolean areFree(Stream<Optional<TableRules.Obstacle>> checks) {
    List<TableRules.Obstacle> obstacles = checks.flatMap(Optional::stream).toList();
    obstacles.forEach(findings::problem);
    return obstacles.isEmpty();
  }

  private static List<String> leading(Dependency dependency) {
    if (dependency.key() instanceof Dependency.Via via) {
      return ViaQuery.parametersOf(via);
    }
    return dependency.key() instanceof Dependency.Columns own ? own.names() : List.of();
  }
}
