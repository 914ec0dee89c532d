package dev.freshet.client.internal.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A part of a {@code FROM} clause. */
public sealed interface FromItem {
  /** A table, a view or a common table expression. */
  record NamedRelation(@Nullable String schema, String name, @Nullable String alias)
      implements FromItem {}

  /**
   * A subquery, a function's rows, or a table or a join whose alias renames its columns.
   *
   * @param lateral whether the query may refer to the items before it
   */
  record DerivedTable(SqlQuery query, String alias, boolean lateral) implements FromItem {}

  /** A join. A comma is an inner join without a condition. */
  record JoinedTables(
      FromItem left,
      JoinType type,
      FromItem right,
      @Nullable SqlExpression on,
      List<String> using,
      boolean natural)
      implements FromItem {}

  enum JoinType {
    INNER,
    LEFT,
    RIGHT,
    FULL;

    /** Whether rows of the left side appear even if they fail the condition. */
    public boolean preservesLeft() {
      return this == LEFT || this == FULL;
    }

    public boolean preservesRight() {
      return this == RIGHT || this == FULL;
    }
  }
}
