package dev.freshet.client.internal.stamp;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.MarkCache;
import dev.freshet.client.internal.redis.CircuitBreakingShards;
import dev.freshet.core.TimeSource;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.watch.StampStore;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchCatalog;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Gets what one cache's loads need from Redis while they run: the catalog, and stamps (rule 10). It
 * blocks the loading thread, for at most {@code redis.timeout} at each round trip.
 */
public final class StampTaker {
  private final String deployment;
  private final CircuitBreakingShards shards;
  private final MarkCache marks;
  private final CatalogCache catalogs;
  private final Duration lifetime;
  private final TimeSource time;

  /**
   * What a shard says is watched.
   *
   * @param catalog null if the mark names none, or Redis lacks it
   */
  public record WatchState(Mark mark, @Nullable WatchCatalog catalog) {}

  /** {@code marks} must read the marks of {@link Fingerprint#STAMPS}. */
  public StampTaker(
      String deployment,
      CircuitBreakingShards shards,
      MarkCache marks,
      CatalogCache catalogs,
      Duration lifetime,
      TimeSource time) {
    this.deployment = deployment;
    this.shards = shards;
    this.marks = marks;
    this.catalogs = catalogs;
    this.lifetime = lifetime;
    this.time = time;
  }

  /**
   * Asks the shard of a key. An outdated catalog does no harm, because each hit compares the
   * entry's names with the catalog of its own time (rule 11).
   */
  public WatchState watchState(byte[] key) {
    return time.beforeBlockingOn(
            shards
                .ask(
                    key,
                    connection ->
                        marks.recent(connection).thenCompose(mark -> stateUnder(mark, connection)))
                .exceptionally(reported -> lastWatchState()))
        .join();
  }

  /** Returns what is known without asking Redis. */
  public WatchState lastWatchState() {
    return new WatchState(Mark.NONE, catalogs.newest());
  }

  /** Returns each tag's token; empty if any stamp could not be taken. */
  public Optional<List<Long>> take(List<Tag> tags) {
    return time.beforeBlockingOn(
            Futures.all(tags.stream().map(this::take).toList())
                .thenApply(Optional::of)
                .exceptionally(reported -> Optional.empty()))
        .join();
  }

  private CompletableFuture<Long> take(Tag tag) {
    byte[] key = tag.stampName().redisKey(deployment);
    return shards.ask(
        key,
        connection ->
            marks
                .recent(connection)
                .thenCombine(StampStore.take(connection, key, lifetime), StampStore::tokenUnder));
  }

  private CompletableFuture<WatchState> stateUnder(Mark mark, ShardConnection connection) {
    OptionalLong digest = WatchCatalog.digestIn(mark.origin());
    if (digest.isEmpty()) {
      return completedFuture(new WatchState(mark, null));
    }
    return catalogs
        .fetch(digest.getAsLong(), connection)
        .thenApply(
            fetched -> {
              WatchCatalog named = catalogs.find(digest.getAsLong());
              return new WatchState(mark, named != null ? named : catalogs.newest());
            });
  }
}
