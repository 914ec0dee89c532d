package dev.freshet.core.watch;

/**
 * One fact about a load. It holds names only, and never a value or the text of a statement.
 *
 * @param subject the table, as {@code schema.table}, or the function; empty if the finding is about
 *     the load as a whole
 * @param detail a column or a construct, if the kind's text has a place for one; otherwise empty
 */
public record LoadFinding(FindingKind kind, String subject, String detail) {
  public static LoadFinding of(FindingKind kind) {
    return new LoadFinding(kind, "", "");
  }

  /** Returns a clause, such as "public.pets invalidates by row, on owner_id". */
  public String text() {
    return (subject + " " + kind.template().replace("{}", detail)).strip();
  }
}
