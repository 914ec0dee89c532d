package dev.freshet.client.internal.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An expression. Only the forms that can tie a column to values have a type of their own. All
 * others keep just their operands, in which columns and subqueries are found.
 */
public sealed interface SqlExpression {
  default List<SqlExpression> operands() {
    return List.of();
  }

  /**
   * A column, or all columns.
   *
   * @param qualifier nothing, a table, or a schema and a table
   * @param name null for {@code *}
   */
  record ColumnReference(List<String> qualifier, @Nullable String name) implements SqlExpression {}

  /** A question mark, counted from 0. */
  record Placeholder(int index) implements SqlExpression {}

  /** A {@code String}, a {@code BigDecimal}, a {@code Boolean}, or null for NULL. */
  record SqlLiteral(@Nullable Object value) implements SqlExpression {}

  /**
   * A cast, or a literal with a type.
   *
   * @param type in lower case, followed by {@code ()} if it has a length or a precision, and then
   *     by {@code []} if it is an array
   */
  record TypeCast(SqlExpression operand, String type) implements SqlExpression {
    @Override
    public List<SqlExpression> operands() {
      return List.of(operand);
    }
  }

  /** {@code lower()} or {@code upper()}. */
  record CaseConversion(SqlExpression operand) implements SqlExpression {
    @Override
    public List<SqlExpression> operands() {
      return List.of(operand);
    }
  }

  /** {@code IS NULL}. */
  record NullTest(SqlExpression operand) implements SqlExpression {
    @Override
    public List<SqlExpression> operands() {
      return List.of(operand);
    }
  }

  record Equality(SqlExpression left, SqlExpression right) implements SqlExpression {
    @Override
    public List<SqlExpression> operands() {
      return List.of(left, right);
    }
  }

  /** {@code left = ANY(array)}, which also stands for {@code IN} with a list. */
  record ArrayMembership(SqlExpression left, SqlExpression array) implements SqlExpression {
    @Override
    public List<SqlExpression> operands() {
      return List.of(left, array);
    }
  }

  record ArrayConstructor(List<SqlExpression> operands) implements SqlExpression {}

  record RowConstructor(List<SqlExpression> operands) implements SqlExpression {}

  record Conjunction(List<SqlExpression> operands) implements SqlExpression {}

  record Disjunction(List<SqlExpression> operands) implements SqlExpression {}

  record Subquery(SqlQuery query) implements SqlExpression {}

  record OtherExpression(List<SqlExpression> operands) implements SqlExpression {}
}
