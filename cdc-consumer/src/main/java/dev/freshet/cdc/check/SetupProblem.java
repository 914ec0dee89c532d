package dev.freshet.cdc.check;

import java.util.Optional;

/** A problem with the database or a declaration, and the statement or setting that fixes it. */
public record SetupProblem(String text, String fix) {
  /** Returns a problem wrapped in an {@code Optional}, as the checks return it. */
  public static Optional<SetupProblem> of(String text, String fix) {
    return Optional.of(new SetupProblem(text, fix));
  }

  /** Returns the problem for a column whose type cannot be a {@code via} parameter. */
  public static Optional<SetupProblem> unsupportedParameterType(
      String column, String type, String fix) {
    return of(column + " has the type " + type + ", which cannot be a parameter of `via`.", fix);
  }

  /** Returns the problem for a column whose type cannot be a key. */
  public static Optional<SetupProblem> unsupportedKeyType(String column, String type, String fix) {
    return of(
        column
            + " has the type "
            + type
            + ", which cannot be a key: one row could be cached under names that no change would"
            + " find.",
        fix);
  }
}
