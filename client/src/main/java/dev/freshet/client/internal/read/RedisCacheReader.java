package dev.freshet.client.internal.read;

import dev.freshet.client.UnavailableException;
import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.load.EntryFiller;
import dev.freshet.client.internal.load.EntryLoader;
import dev.freshet.client.internal.redis.CircuitBreakingShards;
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.state.RedisBackend;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.client.internal.read.RedisLookup.Hit;
import dev.freshet.client.internal.read.RedisLookup.LookupResult;
import dev.freshet.client.internal.read.RedisLookup.Miss;
import dev.freshet.core.Exceptions;
import dev.freshet.core.filter.BloomFilter;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.mark.MarkWriter;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One opened cache's reads from Redis. A hit is a single round trip, and the keys of a bulk read
 * all share theirs. What is missed goes to {@link MissCoalescer}.
 *
 * <p>Nothing here blocks, so it may run on a reader's, a network or a timer thread.
 */
public final class RedisCacheReader<K> implements CacheReader<K> {
  private final CacheState cache;
  private final RedisBackend backend;
  private final KeyEncoder<K> keys;
  private final MissCoalescer<K> coalescer;
  private final RedisLookup<K> lookup;

  public RedisCacheReader(CacheState cache, RedisBackend backend, KeyEncoder<K> keys, EntryLoader<K> entryLoader) {
    this.cache = cache;
    this.backend = backend;
    this.keys = keys;
    EntryFiller<K> filler = new EntryFiller<>(cache, backend, entryLoader);
    this.coalescer = new MissCoalescer<>(requirement -> new MissResolver<>(cache, backend, filler, requirement));
    this.lookup =
        new RedisLookup<>(
            cache,
            backend,
            keys,
            new EarlyRefresher<>(cache, filler),
            new HotKeyCopier<>(cache, backend, keys, filler),
            entryLoader.origins());
  }

  @Override
  public CompletableFuture<ReadResult> read(K given, FreshnessRequirement asked) {
    EncodedKey<K> key = keys.guess(given);
    FreshnessRequirement requirement = cache.writes().raise(asked, () -> keys.names(key));
    return lookup
        .of(key, requirement)
        .thenCompose(
            look ->
                look instanceof Hit<K> hit
                    ? completedFuture(hit.answer())
                    : complete(List.of(look), requirement).thenApply(answers -> answers.get(0)));
  }

  /** The misses are loaded together, so they share the highest need among the keys. */
  @Override
  public CompletableFuture<List<ReadResult>> readAll(List<K> given, FreshnessRequirement asked) {
    List<CompletableFuture<LookupResult<K>>> looks = new ArrayList<>();
    FreshnessRequirement highest = asked;
    for (EncodedKey<K> key : given.stream().map(keys::guess).toList()) {
      FreshnessRequirement own = cache.writes().raise(asked, () -> keys.names(key));
      looks.add(lookup.of(key, own));
      highest = highest.atLeast(own.least());
    }
    FreshnessRequirement shared = highest;
    return Futures.all(looks).thenCompose(all -> complete(all, shared));
  }

  @Override
  public CompletableFuture<Void> invalidate(K given) {
    EncodedKey<K> guess = keys.guessWhole(given);
    ShardRouter shards = backend.shards().unguarded();
    return orUnavailable(shards.ask(guess.redisKey(), link -> Mark.read(link, keys.fingerprint())))
        .thenApply(mark -> keys.confirm(guess, mark))
        .thenCompose(
            key ->
                orUnavailable(shards.ask(key.redisKey(), link -> erase(link, key)))
                    .thenCompose(deleted -> forget(key)));
  }

  @Override
  public CompletableFuture<?> invalidateAll() {
    cache.writes().noteAll(cache.freshness().reflecting(cache.time().now()));
    List<Fingerprint> only = List.of(keys.fingerprint());
    String cause = "an application flushed " + cache.name();
    return orUnavailable(
        backend
            .shards()
            .unguarded()
            .askAll(link -> new MarkWriter(link).flush(only, cause))
            .thenCompose(replies -> Futures.all(List.copyOf(replies.values()))));
  }

  /** The note keeps the promise. The deletion spares other processes the wait for the pipeline. */
  @Override
  public CompletableFuture<?> written(K given) {
    long floor = cache.freshness().reflecting(cache.time().now());
    EncodedKey<K> guess = keys.guessWhole(given);
    cache.writes().note(keys.names(guess), floor);
    CircuitBreakingShards shards = backend.shards();
    return shards
        .ask(guess.redisKey(), link -> Mark.read(link, keys.fingerprint()))
        .thenApply(mark -> keys.confirm(guess, mark))
        .thenCompose(
            key -> {
              cache.writes().note(List.of(key.name()), floor);
              return shards
                  .ask(key.redisKey(), link -> erase(link, key))
                  .thenCompose(deleted -> forget(key));
            })
        .exceptionally(reported -> null);
  }

  /** Ends what would outlast a key's deletion. */
  private CompletableFuture<Void> forget(EncodedKey<K> key) {
    return cache
        .hotKeyRouter()
        .deleteCopies(key)
        .thenRun(
            () -> {
              coalescer.detach(key.place());
              // The push comes on another connection, perhaps after the next read.
              Optional.ofNullable(cache.near()).ifPresent(near -> near.drop(key));
            });
  }

  /** The caller may have inserted the row, which the filter must then stop denying. */
  private CompletableFuture<Void> erase(ShardConnection link, EncodedKey<K> key) {
    CompletableFuture<Void> deleted = link.unlink(List.of(key.redisKey()));
    return keys.fingerprint().hasFilter()
        ? CompletableFuture.allOf(
            deleted, new BloomFilter(link, keys.fingerprint()).add(List.of(key.name())))
        : deleted;
  }

  /** Gets what was missed, and returns it among the hits, in order. */
  private CompletableFuture<List<ReadResult>> complete(List<LookupResult<K>> looks, FreshnessRequirement requirement) {
    List<PendingMiss<K>> misses = new ArrayList<>();
    for (LookupResult<K> look : looks) {
      if (look instanceof Miss<K> miss) {
        misses.add(miss.pending());
      }
    }
    return coalescer
        .join(misses, requirement)
        .thenApply(List::iterator)
        .thenApply(
            got ->
                looks.stream()
                    .map(look -> look instanceof Hit<K> hit ? hit.answer() : got.next())
                    .toList());
  }

  private <T> CompletableFuture<T> orUnavailable(CompletableFuture<T> reply) {
    return reply.exceptionallyCompose(
        failure -> failedFuture(new UnavailableException(cache.name(), Exceptions.unwrap(failure))));
  }
}
