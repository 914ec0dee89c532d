package dev.freshet.cdc.postgres;

import dev.freshet.cdc.check.Findings;
import dev.freshet.cdc.check.Obstacle;
import dev.freshet.cdc.check.Table;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Optional;

/**
 * A relation, and then its partitions and heirs, whose changes the log shows under their own names.
 *
 * @param takenOver present if an extension keeps its rows elsewhere
 */
record Tree(List<Relation> relations, TableRules rules, Optional<Obstacle> takenOver)
    implements Table {

  Relation root() {
    return relations.get(0);
  }

  List<Relation> safeToPublish() {
    return leaves().stream()
        .filter(leaf -> takenOver.isEmpty() && rules.toPublishing(leaf).isEmpty())
        .toList();
  }

  @Override
  public TableName name() {
    return root().name();
  }

  @Override
  public List<TableName> family() {
    return relations.stream().map(Relation::name).toList();
  }

  @Override
  public List<String> columnNames() {
    return root().columnNames();
  }

  @Override
  public Optional<PostgresColumn> column(String name) {
    return root().column(name);
  }

  @Override
  public List<String> primaryKey() {
    return root().primaryKey();
  }

  @Override
  public boolean isUnique(List<String> columns) {
    return root().uniqueKeys().stream().anyMatch(columns::containsAll);
  }

  @Override
  public boolean vet(CacheSettings cache, Findings findings) {
    if (takenOver.isPresent()) {
      findings.problem(takenOver.get());
      return false;
    }
    for (Relation leaf : leaves()) {
      rules
          .toPublishing(leaf)
          .ifPresentOrElse(
              findings::problem, () -> rules.toUpgrading(leaf).ifPresent(findings::warning));
    }
    if (root().rowSecurity() && !(cache.origin() instanceof Origin.Foreign)) {
      findings.problem(
          name() + " has row-level security, so one reader's rows would be served to another.",
          "Remove this cache, and leave the table's policies as they are.");
    }
    return root().kind() == 'r' || root().kind() == 'p';
  }

  @Override
  public List<Plan.Route> routes(Lead lead, Findings findings) {
    return leaves().stream().map(leaf -> routeFrom(leaf, lead, findings)).toList();
  }

  private Plan.Route routeFrom(Relation leaf, Lead lead, Findings findings) {
    boolean logged = leaf.identity().containsAll(lead.columns());
    if (!logged && !lead.dependency().orFlush()) {
      findings.problem(
          "The log does not show the old "
              + lead.columns()
              + " of "
              + leaf.name()
              + ", so an update or delete could not name the entry to drop.",
          rules.toLogOldValues(leaf, lead.columns()));
    }
    List<String> watched = lead.watched();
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
    return new Plan.Route(leaf.name(), Plan.On.ANY, lead.way(), lead.columns(), logged, watched);
  }

  private List<Relation> leaves() {
    return relations.stream().filter(Relation::holdsRows).toList();
  }
}
