package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.FromTree.FromJoin;
import dev.freshet.client.internal.analysis.FromTree.FromLeaf;
import dev.freshet.client.internal.analysis.RowCondition.AllOf;
import dev.freshet.client.internal.analysis.TableOccurrence.BoundColumn;
import dev.freshet.client.internal.sql.FromItem;
import dev.freshet.client.internal.sql.FromItem.DerivedTable;
import dev.freshet.client.internal.sql.FromItem.JoinedTables;
import dev.freshet.client.internal.sql.FromItem.NamedRelation;
import dev.freshet.client.internal.sql.RefusedSqlException;
import dev.freshet.client.internal.sql.SqlExpression;
import dev.freshet.client.internal.sql.SqlExpression.ColumnReference;
import dev.freshet.client.internal.sql.SqlExpression.Subquery;
import dev.freshet.client.internal.sql.SqlQuery;
import dev.freshet.client.internal.sql.SqlQuery.SelectBlock;
import dev.freshet.client.internal.sql.SqlQuery.SetOperation;
import dev.freshet.client.internal.sql.SqlQuery.WithQuery;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Walks every part of one text, a statement's or a view's. It finds each occurrence of a table, and
 * gives it the conditions that may restrict it.
 */
final class QueryBinder {
  private static final int MAX_COMMON_TABLES = 256;

  private final AnalysisContext context;
  private final OccurrenceFinder finder;
  private final ConditionBinder conditions;
  private final boolean inView;
  private @Nullable CommonTableScope commonTables;

  QueryBinder(
      AnalysisContext context,
      OccurrenceFinder finder,
      ConditionBinder conditions,
      boolean inView) {
    this.context = context;
    this.finder = finder;
    this.conditions = conditions;
    this.inView = inView;
  }

  void bind(SqlQuery query, @Nullable NameScope outer) {
    if (query instanceof WithQuery with) {
      bindWith(with, outer);
    } else if (query instanceof SetOperation operation) {
      operation.terms().forEach(term -> bind(term, outer));
    } else {
      bindSelect((SelectBlock) query, outer);
    }
  }

  private void bindWith(WithQuery with, @Nullable NameScope outer) {
    int count = with.tables().size();
    if (count > MAX_COMMON_TABLES) {
      throw new RefusedSqlException("its number of tables");
    }
    CommonTableScope around = commonTables;
    BitSet used = new BitSet();
    for (int i = 0; i <= count; i++) {
      commonTables = new CommonTableScope(with, i, used, around);
      bind(i < count ? with.tables().get(i).query() : with.body(), outer);
    }
    commonTables = around;
  }

  private void bindSelect(SelectBlock select, @Nullable NameScope outer) {
    FromTree tree = select.from() == null ? null : resolve(select.from());
    List<FromLeaf> leaves = tree == null ? List.of() : tree.leaves();
    NameScope scope = new NameScope(leaves, leaves, tree, outer);
    if (tree != null) {
      bindFrom(tree, 0, scope);
    }
    if (select.where() != null) {
      restrict(leaves, conditions.bind(select.where(), scope));
      visit(select.where(), scope);
    }
    select.others().forEach(expression -> visit(expression, scope));
  }

  private FromTree resolve(FromItem item) {
    if (item instanceof JoinedTables join) {
      FromTree left = resolve(join.left());
      FromTree right = resolve(join.right());
      List<FromLeaf> leaves = new ArrayList<>(left.leaves());
      leaves.addAll(right.leaves());
      Set<String> using = new LinkedHashSet<>();
      join.using().forEach(name -> using.add(context.columnKey(name)));
      return new FromJoin(join, left, right, using, leaves);
    } else if (item instanceof DerivedTable derived) {
      return new FromLeaf(item, derived.alias(), null);
    }
    NamedRelation relation = (NamedRelation) item;
    CommonTableScope here = commonTables;
    boolean isCommonTable =
        relation.schema() == null
            && here != null
            && here.defines(relation.name(), context.isPostgres());
    return new FromLeaf(
        item,
        relation.alias() == null ? relation.name() : relation.alias(),
        isCommonTable
            ? null
            : finder.add(relation, inView, () -> !inView && (here == null || here.isUsed())));
  }

  /** Binds a part of a FROM clause, before which the clause has {@code start} items. */
  private void bindFrom(FromTree tree, int start, NameScope query) {
    if (tree instanceof FromJoin join) {
      bindFrom(join.left(), start, query);
      bindFrom(join.right(), start + join.left().leaves().size(), query);
      RowCondition condition =
          joinCondition(join, new NameScope(query.all(), join.leaves(), join, query.outer()));
      if (!join.join().type().preservesLeft()) {
        restrict(join.left().leaves(), condition);
      }
      if (!join.join().type().preservesRight()) {
        restrict(join.right().leaves(), condition);
      }
    } else if (((FromLeaf) tree).item() instanceof DerivedTable derived) {
      List<FromLeaf> visible = query.all().subList(0, derived.lateral() ? start : 0);
      bind(derived.query(), new NameScope(query.all(), visible, null, query.outer()));
    }
  }

  /** A natural join ties nothing, because it leaves out MySQL's invisible columns. */
  private RowCondition joinCondition(FromJoin join, NameScope scope) {
    SqlExpression on = join.join().on();
    if (on != null) {
      visit(on, scope);
      return conditions.bind(on, scope);
    }
    NameScope sides = new NameScope(join.leaves(), join.leaves(), null, null);
    if (join.join().natural()) {
      visit(new ColumnReference(List.of(), null), sides);
    }
    List<RowCondition> ties = new ArrayList<>();
    for (String name : join.using()) {
      visit(new ColumnReference(List.of(), name), sides);
      ties.add(
          ConditionBinder.tie(join.left().find(name).column(), join.right().find(name).column()));
    }
    return new AllOf(ties);
  }

  private static void restrict(List<FromLeaf> leaves, RowCondition condition) {
    for (FromLeaf leaf : leaves) {
      if (leaf.table() != null && !condition.equals(RowCondition.UNKNOWN)) {
        leaf.table().conditions().add(condition);
      }
    }
  }

  private void visit(SqlExpression expression, NameScope scope) {
    if (expression instanceof Subquery subquery) {
      bind(subquery.query(), scope);
    } else if (expression instanceof ColumnReference reference) {
      visitColumn(reference, scope);
    } else {
      for (SqlExpression operand : expression.operands()) {
        visit(operand, scope);
      }
    }
  }

  private void visitColumn(ColumnReference reference, NameScope scope) {
    boolean isDeclared = context.scope().declaration() != null;
    boolean mayBeCall = context.isPostgres() && !reference.qualifier().isEmpty();
    if (!isDeclared && !mayBeCall) {
      return;
    }
    BoundColumn column = scope.resolve(reference, context);
    if (column == null && mayBeCall && reference.name() != null) {
      finder.classifier().classifyPossibleRowFunction(reference.name());
    }
    if (isDeclared && column == null) {
      scope.addPossibleRead(reference, context);
    } else if (isDeclared && column != null) {
      column.table().columnsRead().add(context.columnKey(column.column().name()));
    }
  }
}
