package dev.freshet.cdc.check;

import com.google.common.collect.Comparators;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.watch.WatchedColumn;
import java.util.Optional;
import java.util.Set;

/** Decides, alike for every database, which columns of a watched table have tags. */
public final class ColumnTagging {
  /** Tags of these types would name too many rows, or values that no query asks for by equality. */
  private static final Set<KeyType> UNTAGGED =
      Set.of(KeyType.BOOLEAN, KeyType.TIMESTAMP, KeyType.INSTANT);

  /**
   * What a table's indexes and constraints say of one column.
   *
   * @param inKey whether the column is part of the primary key or of a foreign key
   */
  public record ColumnUse(WatchedColumn.IndexKind index, boolean inKey) {
    public static final ColumnUse NONE = new ColumnUse(WatchedColumn.IndexKind.NONE, false);

    /** Combines what two indexes or constraints say. */
    public ColumnUse and(ColumnUse other) {
      return new ColumnUse(Comparators.max(index, other.index), inKey || other.inKey);
    }
  }

  private ColumnTagging() {}

  /** Returns the type that gives all equal values of a column one text; empty if there is none. */
  public static Optional<KeyType> exactType(CatalogColumn column) {
    return column.keyProblem("", /* folded= */ false).isEmpty()
            && column.spellingProblem("").isEmpty()
        ? column.keyType(/* folded= */ false)
        : Optional.empty();
  }

  /** Describes a column for the catalog. */
  public static WatchedColumn describe(
      CatalogColumn column,
      Optional<KeyType> type,
      String collation,
      ColumnUse use,
      boolean oldValuesLogged) {
    boolean tagged =
        !use.equals(ColumnUse.NONE)
            && type.isPresent()
            && !UNTAGGED.contains(type.get())
            && column.loggingProblem("").isEmpty();
    WatchedColumn.Tagging logged =
        oldValuesLogged ? WatchedColumn.Tagging.ALL : WatchedColumn.Tagging.INSERTS;
    return new WatchedColumn(
        column.name(),
        type.orElse(null),
        collation,
        tagged ? logged : WatchedColumn.Tagging.NONE,
        use.index());
  }
}
