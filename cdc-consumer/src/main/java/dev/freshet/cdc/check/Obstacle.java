package dev.freshet.cdc.check;

import java.util.Optional;

/** What is in the way, and the statement or setting that removes it. */
public record Obstacle(String text, String fix) {
  /** Returns one that is present. */
  public static Optional<Obstacle> of(String text, String fix) {
    return Optional.of(new Obstacle(text, fix));
  }
}
