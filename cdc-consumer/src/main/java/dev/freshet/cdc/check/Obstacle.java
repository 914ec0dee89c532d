package dev.freshet.cdc.check;

import java.util.Optional;

/** What is in the way, and the statement or setting that removes it. */
public record Obstacle(String text, String fix) {
  /** Returns one that is present. */
  public static Optional<Obstacle> of(String text, String fix) {
    return Optional.of(new Obstacle(text, fix));
  }

  /** Returns the one for a column whose type cannot be a parameter. */
  public static Optional<Obstacle> noParameter(String column, String type, String fix) {
    return of(column + " has the type " + type + ", which cannot be a parameter of `via`.", fix);
  }

  /** Returns the one for a column whose type cannot be a key. */
  public static Optional<Obstacle> noKey(String column, String type, String fix) {
    return of(
        column
            + " has the type "
            + type
            + ", which cannot be a key: one row could be cached under names that no change would"
            + " find.",
        fix);
  }
}
