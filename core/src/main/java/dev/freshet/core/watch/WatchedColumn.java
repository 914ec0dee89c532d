package dev.freshet.core.watch;

import dev.freshet.core.key.KeyType;
import org.jspecify.annotations.Nullable;

/**
 * A column of a watched table, as the {@link WatchCatalog} describes it.
 *
 * @param name as the database's catalog spells it
 * @param type how equal values are given one text; null if Freshet cannot do that for this column
 * @param collation empty unless the column holds text. Two columns' values are equal in the same
 *     cases only if they have the same type and collation.
 * @param tagging which changes invalidate the column's {@linkplain Tag#ofRows row tags}
 * @param index how fast rows are found by this column alone
 */
public record WatchedColumn(
    String name, @Nullable KeyType type, String collation, Tagging tagging, IndexKind index) {

  /** The names are a stored format. */
  public enum Tagging {
    /** The column has no tags. */
    NONE,
    /** Only inserts invalidate by row, because the log does not show the column's old values. */
    INSERTS,
    /** Every change invalidates by row. */
    ALL
  }

  /** The names are a stored format. */
  public enum IndexKind {
    NONE,
    /** An index begins with the column. */
    LEADING,
    /** A unique index consists of the column. */
    UNIQUE
  }

  public boolean isTagged() {
    return tagging != Tagging.NONE;
  }
}
