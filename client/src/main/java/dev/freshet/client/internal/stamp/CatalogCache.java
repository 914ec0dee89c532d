package dev.freshet.client.internal.stamp;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.TimeSource;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.watch.CatalogStore;
import dev.freshet.core.watch.WatchCatalog;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One client's copies of the {@link WatchCatalog}s that marks name (rule 11). Any thread may call
 * it, and no method blocks.
 */
public final class CatalogCache {
  /** Shards' marks name different catalogs only for a moment after DDL, or while one is behind. */
  private static final int MAX_CATALOGS = 4;

  /** A catalog that Redis lacks is asked for again after this long. */
  private static final Duration RETRY_AFTER = Duration.ofMillis(100);

  private final Executor workers;
  private final TimeSource time;

  /** The newest is first. It is replaced under this object's monitor. */
  private volatile List<WatchCatalog> catalogs = List.of();

  // All three are guarded by this object's monitor.
  private CompletableFuture<?> lastFetch = completedFuture(null);
  private long lastFetchDigest;
  private long lastFetchTick;

  /** Catalogs are decoded on {@code workers}, never on a network thread. */
  public CatalogCache(Executor workers, TimeSource time) {
    this.workers = workers;
    this.time = time;
  }

  /** Returns the catalog with this digest; null unless it has been fetched. */
  @Nullable WatchCatalog find(long digest) {
    for (WatchCatalog catalog : catalogs) {
      if (catalog.digest() == digest) {
        return catalog;
      }
    }
    return null;
  }

  /** Returns the catalog that was fetched last; null if there is none. */
  @Nullable WatchCatalog newest() {
    List<WatchCatalog> all = catalogs;
    return all.isEmpty() ? null : all.get(0);
  }

  /** Fetches the catalog with this digest, unless it is known. The result never fails. */
  synchronized CompletableFuture<?> fetch(long digest, ShardConnection connection) {
    if (find(digest) != null) {
      return completedFuture(null);
    }
    if (digest != lastFetchDigest
        || (lastFetch.isDone() && time.since(lastFetchTick).compareTo(RETRY_AFTER) > 0)) {
      lastFetchDigest = digest;
      lastFetchTick = time.tick();
      lastFetch =
          CatalogStore.read(connection)
              .thenAcceptAsync(
                  stored ->
                      Optional.ofNullable(stored)
                          .flatMap(WatchCatalog::decode)
                          .ifPresent(this::add),
                  workers)
              // The request that follows on this connection reports an outage.
              .exceptionally(failure -> null);
    }
    return lastFetch;
  }

  private synchronized void add(WatchCatalog fetched) {
    catalogs =
        Stream.concat(
                Stream.of(fetched),
                catalogs.stream().filter(other -> other.digest() != fetched.digest()))
            .limit(MAX_CATALOGS)
            .toList();
  }
}
