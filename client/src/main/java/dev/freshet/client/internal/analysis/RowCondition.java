package dev.freshet.client.internal.analysis;

import dev.freshet.client.internal.analysis.TableOccurrence.BoundColumn;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What follows from a condition being true. A tie is never true of a NULL, and so never of a row
 * that an outer join has made up.
 */
sealed interface RowCondition {
  RowCondition UNKNOWN = new AllOf(List.of());
  RowCondition NEVER = new AnyOf(List.of());

  record AllOf(List<RowCondition> parts) implements RowCondition {}

  record AnyOf(List<RowCondition> parts) implements RowCondition {}

  /**
   * The column has one of these values.
   *
   * @param ignoresCase whether that is true only after {@code lower()} or {@code upper()}
   */
  record ValueTie(BoundColumn column, Set<ColumnValue> values, boolean ignoresCase)
      implements RowCondition {}

  /** Two columns that compare alike are equal. */
  record ColumnTie(BoundColumn left, BoundColumn right) implements RowCondition {
    /** Returns the tie with the occurrence's column on the left; null if it has none here. */
    @Nullable ColumnTie from(TableOccurrence table) {
      return left.table().equals(table)
          ? this
          : right.table().equals(table)
              ? new ColumnTie(/* left= */ right, /* right= */ left)
              : null;
    }
  }

  /** The column is compared with something whose equal values Freshet cannot name. */
  record MismatchedTie(BoundColumn column) implements RowCondition {}
}
