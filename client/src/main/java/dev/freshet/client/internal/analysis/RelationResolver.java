package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.sql.FromItem.NamedRelation;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.core.watch.WatchCatalog;
import dev.freshet.core.watch.WatchedRelation;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the relation that a name stands for, as the session would (rule 11). */
final class RelationResolver {
  private final AnalysisContext context;
  private final DeclaredTables declared;
  private final List<TableName> passedOver = new ArrayList<>();

  RelationResolver(AnalysisContext context, DeclaredTables declared) {
    this.context = context;
    this.declared = declared;
  }

  /**
   * Returns the relation, which is unwatched if the catalog lacks it. Returns empty, with a
   * finding, if the name may be a temporary table's.
   *
   * @param inView whether the name is in a view's text, where the search path does not apply
   */
  Optional<WatchedRelation> resolve(NamedRelation relation, boolean inView) {
    String table = context.tableKey(relation.name());
    String schema = relation.schema();
    if (mayBeTemporary(relation, inView)) {
      context.note(LoadFinding.of(FindingKind.SESSION_STATE));
      return Optional.empty();
    }
    if (context.isPostgres() && schema == null && table.startsWith("pg_")) {
      return Optional.of(WatchedRelation.unwatched(new TableName("pg_catalog", table)));
    }
    List<String> schemas =
        schema != null ? List.of(schema) : inView ? List.of() : context.scope().searchPath();
    WatchCatalog catalog = context.scope().catalog();
    for (String candidate : schemas) {
      TableName name = new TableName(context.tableKey(candidate), table);
      if (catalog != null && !isSystemSchema(candidate)) {
        context.dependOnName(WatchCatalog.nameOf(name));
        Optional<WatchedRelation> found = catalog.find(name);
        if (found.isPresent()) {
          return found;
        }
        passedOver.add(name);
      }
      if (!declared.dependenciesOn(name).isEmpty()) {
        return Optional.of(WatchedRelation.unwatched(name));
      }
    }
    return Optional.of(
        WatchedRelation.unwatched(
            new TableName(schemas.isEmpty() ? null : context.tableKey(schemas.get(0)), table)));
  }

  /**
   * Returns the names that the catalog lacks. A relation of such a name may just have been created,
   * and be the one that the statement reads. If it is dropped again, only its tag shows that it was
   * there.
   */
  List<TableName> passedOver() {
    return passedOver;
  }

  /** On MySQL, a temporary table hides a table even from a name with its database. */
  private boolean mayBeTemporary(NamedRelation relation, boolean inView) {
    String schema = relation.schema();
    if (context.isPostgres() && (schema != null || inView)) {
      return schema != null && schema.startsWith("pg_temp");
    }
    return context.scope().temporaryTables().stream().anyMatch(relation.name()::equalsIgnoreCase);
  }

  private boolean isSystemSchema(String schema) {
    return schema.equalsIgnoreCase("information_schema")
        || (context.isPostgres() && schema.startsWith("pg_"));
  }
}
