package dev.freshet.auditor;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whether a reader would be served one entry now, and why not. It holds no value, and nothing of
 * what tells a key's variants apart. The components' names appear in the JSON of {@code explain}.
 *
 * @param vouched whether marks can keep the entry fresh beyond {@code max-staleness}
 * @param missReasons clauses, such as "public.pets has changed"; empty for a hit
 */
public record EntryExplanation(
    boolean hit,
    boolean vouched,
    long loadedMs,
    List<String> missReasons,
    List<TableStamps> stamps) {

  /**
   * What Redis holds for one key.
   *
   * @param variants the number of the key's variants; 0 if it is stored as a single entry
   * @param loading whether a reader has taken a lease and not yet filled it
   * @param entries at most {@link EntryExplainer#MAX_VARIANTS} of them
   */
  public record ExplainedKey(
      String label, int variants, boolean loading, List<EntryExplanation> entries) {}

  /**
   * The stamps that an entry has for one table, or for one column of it.
   *
   * @param table null if the catalog no longer describes the stamp
   * @param column null if the entry depends on the whole table
   * @param wholeHolds whether the stamp of the table, or of the column as a whole, still holds
   * @param rows the number of row stamps
   */
  public record TableStamps(
      @Nullable String table,
      @Nullable String column,
      boolean wholeHolds,
      int rows,
      int invalidatedRows) {

    boolean holds() {
      return wholeHolds && invalidatedRows == 0;
    }
  }
}
