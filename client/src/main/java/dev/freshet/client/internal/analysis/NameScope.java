package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.FromTree.FromLeaf;
import dev.freshet.client.internal.analysis.TableOccurrence.BoundColumn;
import dev.freshet.client.internal.sql.FromItem.NamedRelation;
import dev.freshet.client.internal.sql.SqlExpression.ColumnReference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The tables that an expression can refer to. Wherever servers could differ about a name, it is
 * left unresolved, which only costs narrowing.
 *
 * @param all the items of the query's {@code FROM} clause
 * @param visible those of them that the expression may name
 * @param tree where a name without a qualifier is looked for; null if nowhere
 * @param outer the scope around the query
 */
record NameScope(
    List<FromLeaf> all,
    List<FromLeaf> visible,
    @Nullable FromTree tree,
    @Nullable NameScope outer) {

  /**
   * Returns the column of a table that a reference surely stands for, or null. A name without a
   * qualifier is never sought in an outer query, where MySQL may find an alias in its place.
   */
  @Nullable BoundColumn resolve(ColumnReference reference, AnalysisContext context) {
    String name = reference.name();
    if (name == null || !context.mayWork(1 + all.size() / 16)) {
      return null;
    }
    List<String> qualifier = reference.qualifier();
    if (qualifier.isEmpty()) {
      return tree == null ? null : tree.find(context.columnKey(name)).column();
    }
    String alias = qualifier.get(qualifier.size() - 1);
    int found = -1;
    for (int i = 0; i < all.size(); i++) {
      if (all.get(i).alias().equalsIgnoreCase(alias)) {
        if (found >= 0) {
          return null;
        }
        found = i;
      }
    }
    if (found < 0) {
      return outer == null ? null : outer.resolve(reference, context);
    }
    FromLeaf leaf = all.get(found);
    return isVisible(leaf) && isNamed(leaf, qualifier, context)
        ? leaf.find(context.columnKey(name)).column()
        : null;
  }

  /** Adds a reference that could not be resolved to each table that it may read. */
  void addPossibleRead(ColumnReference reference, AnalysisContext context) {
    List<String> qualifier = reference.qualifier();
    String name = reference.name();
    for (FromLeaf leaf : all) {
      TableOccurrence table = leaf.table();
      if (table == null
          || !(qualifier.isEmpty()
              || leaf.alias().equalsIgnoreCase(qualifier.get(qualifier.size() - 1)))) {
        continue;
      }
      // On PostgreSQL, a table's name stands for its whole row.
      if (name == null || (context.isPostgres() && leaf.alias().equals(name))) {
        table.columnsRead().add(TableOccurrence.ALL_COLUMNS);
      } else if (!qualifier.isEmpty() || leaf.find(context.columnKey(name)).possible()) {
        table.columnsRead().add(context.columnKey(name));
      }
    }
    if (outer != null && (name != null || !qualifier.isEmpty())) {
      outer.addPossibleRead(reference, context);
    }
  }

  @SuppressWarnings("ReferenceEquality") // Comparing leaves would walk whole subqueries.
  private boolean isVisible(FromLeaf leaf) {
    return visible.stream().anyMatch(each -> each == leaf);
  }

  private static boolean isNamed(FromLeaf leaf, List<String> qualifier, AnalysisContext context) {
    TableOccurrence table = leaf.table();
    String alias = qualifier.get(qualifier.size() - 1);
    if (table == null || !context.tableKey(alias).equals(context.tableKey(leaf.alias()))) {
      return false;
    }
    return qualifier.size() == 1
        || (context.tableKey(qualifier.get(0)).equals(table.name().schema())
            && leaf.item() instanceof NamedRelation relation
            && (relation.alias() == null || !context.isPostgres()));
  }
}
