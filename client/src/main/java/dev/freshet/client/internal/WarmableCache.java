package dev.freshet.client.internal;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.SettingNode;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * An opened cache, as a warmer sees it.
 *
 * @param <K> the type of its keys
 */
public interface WarmableCache<K> {
  /**
   * What became of a batch.
   *
   * @param skipped were good already, or being loaded by another
   * @param loadTime of the slowest call of the loader
   * @param cause why one of those that failed did
   */
  record WarmOutcome(
      int loaded, int skipped, int failed, Duration loadTime, Optional<Throwable> cause) {}

  /** Returns the cache's settings. */
  CacheSettings settings();

  /** Reads the cache's {@code warm} section, and reports a mistake as the client does. */
  <T> T readWarming(Function<SettingNode, T> reader);

  /** Returns the client's connections. */
  ShardRouter shards();

  /** Whether one call of the loader serves many keys. */
  boolean loadsMany();

  /**
   * Returns the application's key for canonical parts.
   *
   * @throws IllegalArgumentException if they are no key of its type
   */
  K keyOf(KeyShape shape, List<String> parts);

  /** Leases, loads and fills the keys that need it. The result fails if Redis does, or is full. */
  CompletableFuture<WarmOutcome> preload(List<K> keys);
}
