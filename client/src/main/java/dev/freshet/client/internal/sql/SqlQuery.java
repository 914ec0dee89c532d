package dev.freshet.client.internal.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A query, reduced to what decides which rows it reads. */
public sealed interface SqlQuery {
  /**
   * A {@code SELECT} or a {@code VALUES} list.
   *
   * @param others the expressions of every clause but {@code FROM} and {@code WHERE}
   */
  record SelectBlock(
      @Nullable FromItem from, @Nullable SqlExpression where, List<SqlExpression> others)
      implements SqlQuery {}

  /** Queries that are combined by {@code UNION}, {@code INTERSECT} or {@code EXCEPT}. */
  record SetOperation(List<SqlQuery> terms) implements SqlQuery {}

  record WithQuery(boolean recursive, List<CommonTable> tables, SqlQuery body)
      implements SqlQuery {}

  record CommonTable(String name, SqlQuery query) {}
}
