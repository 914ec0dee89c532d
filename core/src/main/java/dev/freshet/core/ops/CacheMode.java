package dev.freshet.core.ops;

import dev.freshet.core.settings.SpellingSuggester;
import java.util.Optional;
import java.util.stream.Stream;

/** How readers use a cache, as an operator has switched it. */
public enum CacheMode {
  /** The cache works as its settings say. */
  ON,
  /** Every read is a load. */
  OFF,
  /**
   * Readers get a load's result. The cache is still read and filled, but only for comparison with
   * the load.
   */
  SHADOW,
  /** The cache works as under {@code when-behind: serve-stale}. */
  SERVE_STALE;

  /** Reads what {@link #toString} wrote. */
  public static Optional<CacheMode> parse(String word) {
    return Stream.of(values()).filter(mode -> mode.toString().equals(word)).findFirst();
  }

  /** Whether a reader may be given what was cached. */
  public boolean servesCached() {
    return this == ON || this == SERVE_STALE;
  }

  @Override
  public String toString() {
    return SpellingSuggester.word(name());
  }
}
