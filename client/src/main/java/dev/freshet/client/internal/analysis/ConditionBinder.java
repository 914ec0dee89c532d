package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.RowCondition.AllOf;
import dev.freshet.client.internal.analysis.RowCondition.AnyOf;
import dev.freshet.client.internal.analysis.RowCondition.ColumnTie;
import dev.freshet.client.internal.analysis.RowCondition.MismatchedTie;
import dev.freshet.client.internal.analysis.RowCondition.ValueTie;
import dev.freshet.client.internal.analysis.TableOccurrence.BoundColumn;
import dev.freshet.client.internal.sql.SqlExpression;
import dev.freshet.client.internal.sql.SqlExpression.ArrayConstructor;
import dev.freshet.client.internal.sql.SqlExpression.ArrayMembership;
import dev.freshet.client.internal.sql.SqlExpression.CaseConversion;
import dev.freshet.client.internal.sql.SqlExpression.ColumnReference;
import dev.freshet.client.internal.sql.SqlExpression.Conjunction;
import dev.freshet.client.internal.sql.SqlExpression.Disjunction;
import dev.freshet.client.internal.sql.SqlExpression.Equality;
import dev.freshet.client.internal.sql.SqlExpression.NullTest;
import dev.freshet.client.internal.sql.SqlExpression.Placeholder;
import dev.freshet.client.internal.sql.SqlExpression.RowConstructor;
import dev.freshet.client.internal.sql.SqlExpression.SqlLiteral;
import dev.freshet.client.internal.sql.SqlExpression.TypeCast;
import dev.freshet.core.key.KeyType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Turns the conditions of one text into the ties that follow from them. */
final class ConditionBinder {
  private final AnalysisContext context;
  private final ConstantEvaluator constants;
  private final Set<SqlExpression> texts = Collections.newSetFromMap(new IdentityHashMap<>());

  ConditionBinder(AnalysisContext context, ConstantEvaluator constants) {
    this.context = context;
    this.constants = constants;
  }

  /** The expressions, by identity, that were compared with a text column as they stand. */
  Set<SqlExpression> texts() {
    return texts;
  }

  RowCondition bind(SqlExpression condition, NameScope scope) {
    if (condition instanceof Conjunction all) {
      return new AllOf(all.operands().stream().map(part -> bind(part, scope)).toList());
    } else if (condition instanceof Disjunction any) {
      List<RowCondition> branches =
          any.operands().stream()
              .map(branch -> bind(branch, scope))
              .filter(branch -> !branch.equals(RowCondition.NEVER))
              .toList();
      return branches.size() == 1 ? branches.get(0) : new AnyOf(branches);
    } else if (condition instanceof Equality equality) {
      return equality(equality.left(), equality.right(), scope);
    } else if (condition instanceof ArrayMembership membership) {
      return membership(membership, scope);
    } else if (condition instanceof NullTest test && test.operand() instanceof Placeholder) {
      // The optional filter `? is null or c = ?` narrows when its value is given.
      Object value = constants.valueOf(test.operand());
      return value instanceof Number || value instanceof String || value instanceof java.util.UUID
          ? RowCondition.NEVER
          : RowCondition.UNKNOWN;
    }
    return RowCondition.UNKNOWN;
  }

  static RowCondition tie(@Nullable BoundColumn left, @Nullable BoundColumn right) {
    if (left == null || right == null) {
      return RowCondition.UNKNOWN;
    }
    return left.comparesLike(right)
        ? new ColumnTie(left, right)
        : new AllOf(List.of(new MismatchedTie(left), new MismatchedTie(right)));
  }

  private RowCondition equality(SqlExpression left, SqlExpression right, NameScope scope) {
    if (isPlainRow(left) && isPlainRow(right)) {
      List<RowCondition> ties = new ArrayList<>();
      for (int i = 0; i < Math.min(left.operands().size(), right.operands().size()); i++) {
        ties.add(equality(left.operands().get(i), right.operands().get(i), scope));
      }
      return new AllOf(ties);
    } else if (isConstant(left) || isConstant(right)) {
      SqlExpression constant = isConstant(right) ? right : left;
      // Under PostgreSQL's transform_null_equals, `c = null` means `c is null`.
      return constant instanceof SqlLiteral literal && literal.value() == null
          ? RowCondition.UNKNOWN
          : valueTie(isConstant(right) ? left : right, List.of(constant), scope);
    }
    return tie(column(left, scope), column(right, scope));
  }

  private RowCondition membership(ArrayMembership membership, NameScope scope) {
    SqlExpression left = membership.left();
    if (membership.array() instanceof ArrayConstructor list) {
      return isPlainRow(left)
          ? rowMembership(left.operands(), list.operands(), scope)
          : valueTie(left, list.operands(), scope);
    }
    BoundColumn column = column(left, scope);
    List<?> elements = ConstantEvaluator.elementsOf(constants.valueOf(membership.array()));
    if (column == null || elements == null) {
      return RowCondition.UNKNOWN;
    }
    markIfText(column, List.of(membership.array()));
    return valueTie(column, elements, /* ignoresCase= */ false);
  }

  /** A position counts only if all rows have a fitting constant there, as in a plain list. */
  private RowCondition rowMembership(
      List<SqlExpression> columns, List<SqlExpression> rows, NameScope scope) {
    if (!rows.stream()
        .allMatch(row -> isPlainRow(row) && row.operands().size() == columns.size())) {
      return RowCondition.UNKNOWN;
    }
    List<RowCondition> byPosition = new ArrayList<>();
    List<List<RowCondition>> byRow = new ArrayList<>();
    rows.forEach(row -> byRow.add(new ArrayList<>()));
    for (int i = 0; i < columns.size(); i++) {
      int position = i;
      List<SqlExpression> items = rows.stream().map(row -> row.operands().get(position)).toList();
      RowCondition whole = valueTie(columns.get(i), items, scope);
      byPosition.add(whole);
      for (int row = 0; whole instanceof ValueTie && row < rows.size(); row++) {
        byRow.get(row).add(valueTie(columns.get(i), List.of(items.get(row)), scope));
      }
    }
    byPosition.add(0, new AnyOf(byRow.stream().<RowCondition>map(AllOf::new).toList()));
    return new AllOf(byPosition);
  }

  private RowCondition valueTie(SqlExpression subject, List<SqlExpression> items, NameScope scope) {
    boolean ignoresCase = subject instanceof CaseConversion;
    BoundColumn column = column(ignoresCase ? subject.operands().get(0) : subject, scope);
    if (column == null || !items.stream().allMatch(ConditionBinder::isConstant)) {
      return RowCondition.UNKNOWN;
    }
    List<SqlExpression> values = new ArrayList<>(items);
    values.replaceAll(item -> item instanceof CaseConversion call ? call.operand() : item);
    markIfText(column, values);
    return valueTie(
        column,
        values.stream().<@Nullable Object>map(constants::valueOf).toList(),
        ignoresCase || items.stream().anyMatch(CaseConversion.class::isInstance));
  }

  private RowCondition valueTie(BoundColumn column, List<?> items, boolean ignoresCase) {
    KeyType type = column.column().type();
    Set<ColumnValue> values =
        type == null
            ? null
            : ValueConverter.convertAll(
                type, items, context.isPostgres(), context.scope().declaration() != null);
    return values == null ? new MismatchedTie(column) : new ValueTie(column, values, ignoresCase);
  }

  private void markIfText(BoundColumn column, List<SqlExpression> values) {
    if (ValueConverter.isText(column.column().type())) {
      texts.addAll(values);
    }
  }

  /** Sees through the cast to {@code text} that PostgreSQL prints around a {@code varchar}. */
  private @Nullable BoundColumn column(SqlExpression expression, NameScope scope) {
    if (expression instanceof ColumnReference reference) {
      return scope.resolve(reference, context);
    } else if (context.isPostgres()
        && expression instanceof TypeCast cast
        && cast.type().equals("text")) {
      BoundColumn column = column(cast.operand(), scope);
      return column != null && column.column().type() == KeyType.TEXT ? column : null;
    }
    return null;
  }

  /** On PostgreSQL, {@code t.*} shifts a row's positions, and NULLs are equal in a nested row. */
  private static boolean isPlainRow(SqlExpression expression) {
    return expression instanceof RowConstructor
        && expression.operands().stream()
            .noneMatch(
                item ->
                    item instanceof RowConstructor
                        || (item instanceof ColumnReference column && column.name() == null));
  }

  private static boolean isConstant(SqlExpression expression) {
    return expression instanceof SqlLiteral
        || expression instanceof Placeholder
        || ((expression instanceof TypeCast || expression instanceof CaseConversion)
            && isConstant(expression.operands().get(0)));
  }
}
