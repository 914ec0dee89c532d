package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.TableOccurrence.BoundColumn;
import dev.freshet.client.internal.sql.FromItem;
import dev.freshet.client.internal.sql.FromItem.JoinedTables;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A {@code FROM} clause whose names have been resolved. */
sealed interface FromTree {
  /** The tables and derived tables, in the order of the text. */
  List<FromLeaf> leaves();

  /** Finds the column that a name without a qualifier stands for, by the name's key. */
  ColumnMatch find(String column);

  /**
   * The outcome of a search for a column.
   *
   * @param possible false if there is surely no such column
   * @param column null unless the name surely stands for this column, or is ambiguous and so makes
   *     the statement fail
   */
  record ColumnMatch(boolean possible, @Nullable BoundColumn column) {
    static final ColumnMatch NONE = new ColumnMatch(false, null);
    static final ColumnMatch UNSURE = new ColumnMatch(true, null);
  }

  /**
   * One item of the clause.
   *
   * @param alias the name by which columns are qualified
   * @param table null for a derived table, a view or a common table expression
   */
  record FromLeaf(FromItem item, String alias, @Nullable TableOccurrence table)
      implements FromTree {
    @Override
    public List<FromLeaf> leaves() {
      return List.of(this);
    }

    @Override
    public ColumnMatch find(String column) {
      if (table == null) {
        return ColumnMatch.UNSURE;
      }
      BoundColumn found = table.column(column);
      return new ColumnMatch(found != null || !table.knowsAllColumns(), found);
    }
  }

  /**
   * A join.
   *
   * @param using the keys of the columns in {@code USING}
   */
  record FromJoin(
      JoinedTables join, FromTree left, FromTree right, Set<String> using, List<FromLeaf> leaves)
      implements FromTree {
    @Override
    public ColumnMatch find(String column) {
      ColumnMatch inLeft = left.find(column);
      ColumnMatch inRight = right.find(column);
      if (!inLeft.possible() || !inRight.possible()) {
        return inLeft.possible() ? inLeft : inRight;
      }
      BoundColumn first = inLeft.column();
      BoundColumn second = inRight.column();
      if (!join.natural() && !using.contains(column)) {
        return first != null && second != null
            ? ColumnMatch.UNSURE
            : first == null ? inRight : inLeft;
      } else if (first == null || second == null || !first.comparesLike(second)) {
        // The merged column may have another type than either side.
        return ColumnMatch.UNSURE;
      }
      return switch (join.type()) {
        case INNER, LEFT -> inLeft;
        case RIGHT -> inRight;
        case FULL -> ColumnMatch.UNSURE;
      };
    }
  }
}
