package dev.freshet.core.watch;

import java.util.Collection;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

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

  /** Returns the tables that these findings say a load has read. */
  public static Set<String> tablesOf(Collection<LoadFinding> findings) {
    return findings.stream()
        .filter(LoadFinding::isAboutTable)
        .map(LoadFinding::subject)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private boolean isAboutTable() {
    return !subject.isEmpty()
        && switch (kind.effect()) {
          case INVALIDATES, MISDECLARED -> true;
          case UNVOUCHED, UNSHARED ->
              kind == FindingKind.UNWATCHED_TABLE
                  || kind == FindingKind.NO_CATALOG
                  || kind == FindingKind.ROW_SECURITY;
          case COUNT -> false;
        };
  }

  /** Returns a clause, such as "public.pets invalidates by row, on owner_id". */
  public String text() {
    return (subject + " " + kind.template().replace("{}", detail)).strip();
  }
}
