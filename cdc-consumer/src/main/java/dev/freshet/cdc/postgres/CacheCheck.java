package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Origin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Compares one cache's declaration with the catalog, and makes its plan if nothing is wrong. */
final class CacheCheck {
  private final CacheSettings cache;
  private final TableRules rules;
  private final List<Finding> findings = new ArrayList<>();
  private final List<Relation> safeToPublish = new ArrayList<>();
  private final List<Plan.Route> routes = new ArrayList<>();

  /** Set by the first dependency that has a key. */
  private @Nullable KeyShape shape;

  CacheCheck(CacheSettings cache, Tables tables) throws SQLException {
    this.cache = cache;
    this.rules = tables.rules();
    for (Dependency dependency : cache.dependencies()) {
      List<Relation> tree = tables.tree(dependency.table());
      if (tree.isEmpty()) {
        problem(
            "There is no table " + dependency.table() + ".", tables.suggest(dependency.table()));
      } else {
        check(dependency, tree);
      }
    }
  }

  CacheSettings cache() {
    return cache;
  }

  List<Finding> findings() {
    return findings;
  }

  List<Relation> safeToPublish() {
    return safeToPublish;
  }

  Optional<Plan> plan() {
    return problems() > 0
        ? Optional.empty()
        : Optional.of(new Plan(shape != null ? shape : KeyShape.untyped(cache.key()), routes));
  }

  private void check(Dependency dependency, List<Relation> tree) {
    long earlierProblems = problems();
    Relation root = tree.get(0);
    List<Relation> leaves = tree.stream().filter(Relation::holdsRows).toList();
    leaves.forEach(
        leaf ->
            rules.toPublishing(leaf).ifPresentOrElse(this::problem, () -> safeToPublish.add(leaf)));
    if (root.kind() != 'r' && root.kind() != 'p') {
      return;
    }
    List<String> key = keyColumns(dependency, root);
    if (problems() > earlierProblems) {
      return;
    }
    boolean allLogged = true;
    for (Relation leaf : leaves) {
      boolean logged = leaf.identity().containsAll(key);
      allLogged &= logged;
      routes.add(new Plan.Route(leaf.name(), key, logged));
      if (!logged && !dependency.orFlush()) {
        problem(
            "The log does not show the old "
                + key
                + " of "
                + leaf.name()
                + ", so an update or delete could not name the entry to drop.",
            rules.toLogOldValues(leaf, key));
      }
    }
    if (problems() == earlierProblems) {
      findings.add(Finding.ok(subject(), dependency.table() + ": " + effect(key, allLogged)));
    }
  }

  private static String effect(List<String> key, boolean allLogged) {
    if (key.isEmpty()) {
      return "any change flushes the cache.";
    }
    return allLogged
        ? "a change invalidates by key " + key + "."
        : "an insert invalidates by key " + key + "; an update or delete flushes the cache.";
  }

  private List<String> keyColumns(Dependency dependency, Relation root) {
    if (dependency.key() instanceof Dependency.NoKey) {
      return List.of();
    }
    List<String> key =
        dependency.key() instanceof Dependency.Columns columns
            ? columns.names()
            : root.primaryKey();
    List<TableRules.Obstacle> obstacles =
        key.stream().flatMap(column -> rules.toKey(root, column).stream()).toList();
    if (key.isEmpty()) {
      problem(
          root.name() + " has no primary key.", "Set `key` to columns that are unique together.");
    } else if (!obstacles.isEmpty()) {
      obstacles.forEach(this::problem);
    } else if (cache.origin() instanceof Origin.Row
        && root.uniqueKeys().stream().noneMatch(key::containsAll)) {
      problem(
          key + " is not unique in " + root.name() + ", and a `table` cache holds one row.",
          "Add a unique index on it, or use a `query` cache.");
    } else {
      agreeOnShape(root, key);
    }
    return key;
  }

  private void agreeOnShape(Relation table, List<String> key) {
    List<KeyType> types =
        key.stream()
            .map(name -> table.column(name).flatMap(Column::keyType).orElseThrow())
            .toList();
    if (shape == null) {
      shape = new KeyShape(cache.key().isEmpty() ? key : cache.key(), types);
    } else if (!shape.types().equals(types)) {
      problem(
          "The key is "
              + types
              + " in "
              + table.name()
              + ", but "
              + shape.types()
              + " in an earlier dependency.",
          "Give the columns one type, or drop `key` from this dependency so that it flushes.");
    }
  }

  private long problems() {
    return findings.stream().filter(Finding::isProblem).count();
  }

  private void problem(TableRules.Obstacle obstacle) {
    problem(obstacle.text(), obstacle.fix());
  }

  private void problem(String text, String fix) {
    findings.add(Finding.problem(subject(), text, fix));
  }

  private String subject() {
    return "cache " + cache.name();
  }
}
