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
   * The result of warming one batch of keys.
   *
   * @param skipped the number of keys whose entries were already good, or that someone else was
   *     loading
   * @param loadTime the duration of the slowest call of the loader
   * @param cause the failure of one of the failed keys
   */
  record WarmOutcome(
      int loaded, int skipped, int failed, Duration loadTime, Optional<Throwable> cause) {}

  /** Returns the cache's settings. */
  CacheSettings settings();

  /**
   * Reads the cache's {@code warm} section, and reports a mistake as a {@code SettingsException}.
   */
  <T> T readWarming(Function<SettingNode, T> reader);

  /** Returns the client's connections to Redis. */
  ShardRouter shards();

  /** Whether one call of the loader serves many keys. */
  boolean loadsMany();

  /**
   * Returns the application's key for canonical parts.
   *
   * @throws IllegalArgumentException if the parts cannot be converted to the cache's key type
   */
  K keyOf(KeyShape shape, List<String> parts);

  /**
   * Leases, loads and fills the keys that need warming. The result fails if Redis fails or is full.
   */
  CompletableFuture<WarmOutcome> preload(List<K> keys);
}
