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
  private final Tables tables;
  private final Findings findings;
  private final List<Relation> safeToPublish = new ArrayList<>();
  private final List<Plan.Route> routes = new ArrayList<>();

  /** Set by the first dependency that leads to a key. */
  private @Nullable KeyShape shape;

  CacheCheck(CacheSettings cache, Tables tables) throws SQLException {
    this.cache = cache;
    this.tables = tables;
    this.findings = new Findings(cache);
    for (Dependency dependency : cache.dependencies()) {
      List<Relation> tree = tables.tree(dependency.table());
      if (tree.isEmpty()) {
        findings.problem(
            "There is no table " + dependency.table() + ".", tables.suggest(dependency.table()));
      } else {
        check(dependency, tree);
      }
    }
    if (shape != null
        && !cache.folded().isEmpty()
        && !shape.types().contains(KeyType.FOLDED_TEXT)) {
      findings.problem("No part of the key that `fold` names is text.", "Remove `fold`.");
    }
  }

  CacheSettings cache() {
    return cache;
  }

  List<Finding> findings() {
    return findings.all();
  }

  List<Relation> safeToPublish() {
    return safeToPublish;
  }

  Optional<Plan> plan() {
    return findings.problems() > 0
        ? Optional.empty()
        : Optional.of(new Plan(shape != null ? shape : KeyShape.untyped(cache.key()), routes));
  }

  private void check(Dependency dependency, List<Relation> tree) throws SQLException {
    long earlierProblems = findings.problems();
    Relation root = tree.get(0);
    List<Relation> leaves = tree.stream().filter(Relation::holdsRows).toList();
    for (Relation leaf : leaves) {
      tables
          .rules()
          .toPublishing(leaf)
          .ifPresentOrElse(findings::problem, () -> safeToPublish.add(leaf));
    }
    if (root.kind() != 'r' && root.kind() != 'p') {
      return;
    }
    if (root.rowSecurity() && !(cache.origin() instanceof Origin.Foreign)) {
      findings.problem(
          root.name() + " has row-level security, so one reader's rows would be served to another.",
          "Do not cache what is read from it, or: ALTER TABLE "
              + root.name().quoted()
              + " DISABLE ROW LEVEL SECURITY;");
    }
    RouteCheck route = new RouteCheck(cache, dependency, root, tables, findings);
    route.shape().ifPresent(own -> agreeOn(own, root));
    if (findings.problems() == earlierProblems) {
      routes.addAll(route.routesFrom(leaves));
    }
  }

  private void agreeOn(KeyShape own, Relation table) {
    if (shape == null) {
      shape = own;
    } else if (!shape.types().equals(own.types())) {
      findings.problem(
          "The key is "
              + own.types()
              + " in "
              + table.name()
              + ", but "
              + shape.types()
              + " in an earlier dependency.",
          "Give the columns one type, or drop `key` from this dependency so that it flushes.");
    }
  }
}
