package dev.freshet.client;

import java.time.Instant;
import java.util.Optional;

/**
 * A cache whose reads reflect every commit older than its {@code max-staleness}, whichever of
 * Redis, Kafka and Freshet has failed.
 *
 * <p>Every read throws {@link LoadFailedException} if the loader fails, {@link OverloadedException}
 * if it gets no turn to load in time, and {@link IllegalArgumentException} if the key is no value
 * of the key's columns. Failures are never cached. Each reader gets a value of its own.
 *
 * @param <K> the type of its keys
 * @param <V> the type of its values
 */
public interface FreshCache<K, V> {
  /** Returns the value, or empty if there is no such row. */
  Optional<V> get(K key);

  /**
   * Like {@link #get}, and also reflects every commit that had returned by the time given. Pass
   * {@code Instant.now()} as taken just after your commit, in this process or another.
   */
  Optional<V> getFresh(K key, Instant committedAt);

  /**
   * Like {@link #get}, and also tells where the value came from and how fresh it is known to be.
   */
  Read<V> read(K key);

  /**
   * Drops the key's entry, and revokes any load that is under way. Changes to declared tables need
   * no such call.
   *
   * @throws UnavailableException if Redis did not confirm it
   */
  void invalidate(K key);
}
