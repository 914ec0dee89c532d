package dev.freshet.client;

import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A cache whose reads reflect every commit older than its {@code max-staleness}, whichever of
 * Redis, Kafka and Freshet has failed.
 *
 * <p>Every read throws {@link LoadFailedException} if the loader fails, {@link OverloadedException}
 * if its load cannot start in time, and {@link IllegalArgumentException} if the key is no value of
 * the key's columns. Failures are never cached.
 *
 * <p>Treat values as immutable: readers who hit the near cache share one object, unless {@link
 * Codec#copy} says otherwise.
 *
 * <p>Later releases may add methods. In a test, use {@link Freshet#loaderOnly} and not a fake.
 *
 * @param <K> the type of its keys
 * @param <V> the type of its values
 */
public interface FreshCache<K, V> {
  /** Returns the value, or empty if there is no such row. */
  Optional<V> get(K key);

  /**
   * Like {@link #get}, without waiting. Failures end the future. Unless it is already complete, it
   * completes on a pool of Freshet's with one thread for each core, never on a network thread.
   */
  CompletableFuture<Optional<V>> getAsync(K key);

  /**
   * Returns the values of up to 10,000 keys, in their order, without the keys that have no row. All
   * are requested before any is awaited, and only the misses are loaded. Each value is within the
   * bound, but together they are not one snapshot.
   */
  Map<K, V> getAll(Collection<? extends K> keys);

  /**
   * Like {@link #get}, and also reflects every commit that had returned by the time given. Pass
   * {@code Instant.now()} as taken just after your commit, in this process or another. It passes
   * the near cache by, and never serves a stale value.
   */
  Optional<V> getFresh(K key, Instant committedAt);

  /**
   * Like {@link #get}, and also tells where the value came from and how fresh it is known to be.
   */
  Read<V> read(K key);

  /**
   * Drops the key's entry with all its variants, and revokes any load that is under way. Changes to
   * declared tables need no such call.
   *
   * @throws UnavailableException if Redis did not confirm it
   */
  void invalidate(K key);

  /**
   * Flushes the cache on every shard. This process's later reads reflect every earlier commit, even
   * if this throws.
   *
   * @throws UnavailableException if a shard did not confirm it
   */
  void invalidateAll();

  /**
   * Runs a write, which must have committed when it returns, and makes this process's later reads
   * of the key and its variants reflect it. That holds even if the write throws, or Redis or the
   * pipeline is down. Other processes see it within the bound.
   *
   * @throws E if the write does; nothing fails once it has begun
   */
  <E extends Exception> void write(K key, Write<E> write) throws E;

  /** Like {@link #write(Object, Write)}, and returns what the write does. */
  <R extends @Nullable Object, E extends Exception> R write(K key, WriteWithResult<R, E> write)
      throws E;

  /**
   * An application's write to the database.
   *
   * @param <E> what it may throw
   */
  @FunctionalInterface
  interface Write<E extends Exception> {
    /** Writes and commits. */
    void run() throws E;
  }

  /**
   * A {@link Write} with a result.
   *
   * @param <R> the type of the result
   * @param <E> what it may throw
   */
  @FunctionalInterface
  interface WriteWithResult<R extends @Nullable Object, E extends Exception> {
    /** Writes and commits. */
    R run() throws E;
  }
}
