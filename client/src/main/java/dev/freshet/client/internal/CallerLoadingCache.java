package dev.freshet.client.internal;

import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.core.watch.LoadFinding;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads for a caller that must load on its own thread, as a Spring method must inside its
 * transaction. On a miss, the client takes the lease and returns a {@link LoadPermit}. The caller
 * loads, and fills through the permit. No thread of the client's waits meanwhile.
 *
 * <p>Everything else is as in any other read: the near cache, modes, early refresh, one load for
 * all readers of a key, and {@code max-loads}.
 *
 * @param <K> the type of its keys
 */
public interface CallerLoadingCache<K> {
  /**
   * Reads one key, and blocks until there is a value or the caller should load.
   *
   * @param scope what the value depends on besides the key and {@code vary}, such as the caller's
   *     tenant. Each scope has its own variant of the key, so one invalidation drops them all.
   * @param connectionSettings what the caller may have changed on the connections that it holds,
   *     such as their schema. Callers with different settings have their origins checked apart.
   * @param originProbe tells where the caller's load would read from, without loading (rule 9). It
   *     runs on the calling thread, must not throw, and returns nothing if that cannot be seen.
   * @throws IllegalArgumentException if the key does not fit the cache
   * @throws dev.freshet.client.OverloadedException if {@code max-loads} left no room in time
   */
  ReadOutcome read(
      K key,
      List<String> scope,
      List<String> connectionSettings,
      Supplier<Set<ConnectionOrigin>> originProbe);

  /** How a read ends. */
  sealed interface ReadOutcome {}

  /**
   * The cache had the value, or another reader has loaded it.
   *
   * @param value empty for "no such row"
   */
  record CachedValue(Optional<byte[]> value) implements ReadOutcome {}

  /**
   * The load that this read waited for gave no value to share. The caller does without the cache.
   */
  record NoSharedValue() implements ReadOutcome {}

  /**
   * The right to load one key and store the result. The permit holds the key's lease, and counts
   * towards {@code max-loads}, until the caller ends it or {@code load-timeout} passes. The thread
   * that got the permit must end it exactly once, by filling, abandoning or giving it back.
   */
  non-sealed interface LoadPermit extends ReadOutcome {
    /**
     * Stores a value that was loaded after this permit was given, and shares it with the readers
     * who wait. It does not wait for Redis.
     *
     * @param value null for "no such row"
     * @param origins each place that the value may have been read from; empty if that is not known,
     *     so that the caller is trusted. An observed cache ignores it.
     * @param unvouched why no mark may vouch for the value, if there is a reason
     */
    void fill(
        byte @Nullable [] value, Set<ConnectionOrigin> origins, Optional<LoadFinding> unvouched);

    /**
     * Begins to observe this thread's SQL, until the permit ends. Call it just before the load.
     *
     * @param owner the class whose code loads
     */
    void observe(Class<?> owner);

    /** Whether the observed load has changed a session's schema, database or role. */
    boolean hasSwitchedSession();

    /** Gives up after a load from these origins whose result must not be stored or shared. */
    void abandon(Set<ConnectionOrigin> origins);

    /**
     * Gives the permit back unused, so that a waiting reader can load.
     *
     * @return the entry's current value if the permit was for an early refresh
     */
    Optional<CachedValue> giveBack();
  }
}
