package dev.freshet.client;

import java.time.Instant;
import java.util.Optional;

/**
 * A value, and what is known of it.
 *
 * @param <V> the type of the value
 */
public final class Read<V> {
  private final Optional<V> value;
  private final long asOf;
  private final Source source;
  private final boolean stale;

  Read(Optional<V> value, long asOf, Source source, boolean stale) {
    this.stale = stale;
    this.value = value;
    this.asOf = asOf;
    this.source = source;
  }

  /** Returns the value, or empty if there is no such row. */
  public Optional<V> value() {
    return value;
  }

  /** Returns the time, by this machine's clock, up to which the value reflects every commit. */
  public Instant asOf() {
    return Instant.ofEpochMilli(asOf);
  }

  /** Returns where the value came from. */
  public Source source() {
    return source;
  }

  /**
   * Whether {@link #asOf} is past the bound, which only {@code when-behind: serve-stale} allows.
   */
  public boolean isStale() {
    return stale;
  }

  /** Leaves out the value, which is row data. */
  @Override
  public String toString() {
    return (value.isPresent() ? "value" : "absent")
        + " from "
        + source
        + " as of "
        + asOf()
        + (stale ? ", stale" : "");
  }
}
