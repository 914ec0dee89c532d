package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.client.Lookup.Hit;
import dev.freshet.client.Lookup.Look;
import dev.freshet.client.Lookup.Miss;
import dev.freshet.core.Failures;
import dev.freshet.core.filter.Filter;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.mark.MarkWriter;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One opened cache's reads from Redis. A hit is a single round trip, and the keys of a bulk read
 * all share theirs. What is missed goes to {@link Flights}.
 *
 * <p>Nothing here blocks, so it may run on a reader's, a network or a timer thread.
 */
final class ReadPath<K> implements Answers<K> {
  private final CacheState cache;
  private final Backend backend;
  private final Keys<K> keys;
  private final Flights<K> flights;
  private final Lookup<K> lookup;

  ReadPath(CacheState cache, Backend backend, Keys<K> keys, Loading<K> loading) {
    this.cache = cache;
    this.backend = backend;
    this.keys = keys;
    Filler<K> filler = new Filler<>(cache, backend, loading);
    this.flights = new Flights<>(need -> new Flight<>(cache, backend, filler, need));
    this.lookup =
        new Lookup<>(
            cache,
            backend,
            keys,
            new Refresher<>(cache, filler),
            new Copier<>(cache, backend, keys, filler),
            loading.origins());
  }

  @Override
  public CompletableFuture<Answer> read(K given, Need asked) {
    Key<K> key = keys.guess(given);
    Need need = cache.writes().raise(asked, () -> keys.names(key));
    return lookup
        .of(key, need)
        .thenCompose(
            look ->
                look instanceof Hit<K> hit
                    ? completedFuture(hit.answer())
                    : complete(List.of(look), need).thenApply(answers -> answers.get(0)));
  }

  /** The misses are loaded together, so they share the highest need among the keys. */
  @Override
  public CompletableFuture<List<Answer>> readAll(List<K> given, Need asked) {
    List<CompletableFuture<Look<K>>> looks = new ArrayList<>();
    Need highest = asked;
    for (Key<K> key : given.stream().map(keys::guess).toList()) {
      Need own = cache.writes().raise(asked, () -> keys.names(key));
      looks.add(lookup.of(key, own));
      highest = highest.atLeast(own.least());
    }
    Need shared = highest;
    return Futures.all(looks).thenCompose(all -> complete(all, shared));
  }

  @Override
  public CompletableFuture<Void> invalidate(K given) {
    Key<K> guess = keys.guessWhole(given);
    Shards shards = backend.shards().unguarded();
    return orUnavailable(shards.ask(guess.redisKey(), link -> Mark.read(link, keys.fingerprint())))
        .thenApply(mark -> keys.confirm(guess, mark))
        .thenCompose(
            key ->
                orUnavailable(shards.ask(key.redisKey(), link -> erase(link, key)))
                    .thenCompose(deleted -> forget(key)));
  }

  @Override
  public CompletableFuture<?> invalidateAll() {
    cache.writes().noteAll(cache.rules().reflecting(cache.time().now()));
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
    long floor = cache.rules().reflecting(cache.time().now());
    Key<K> guess = keys.guessWhole(given);
    cache.writes().note(keys.names(guess), floor);
    GuardedShards shards = backend.shards();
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
  private CompletableFuture<Void> forget(Key<K> key) {
    return cache
        .heat()
        .deleteCopies(key)
        .thenRun(
            () -> {
              flights.detach(key.place());
              // The push comes on another connection, perhaps after the next read.
              Optional.ofNullable(cache.near()).ifPresent(near -> near.drop(key));
            });
  }

  /** The caller may have inserted the row, which the filter must then stop denying. */
  private CompletableFuture<Void> erase(Link link, Key<K> key) {
    CompletableFuture<Void> deleted = link.unlink(List.of(key.redisKey()));
    return keys.fingerprint().hasFilter()
        ? CompletableFuture.allOf(
            deleted, new Filter(link, keys.fingerprint()).add(List.of(key.name())))
        : deleted;
  }

  /** Gets what was missed, and returns it among the hits, in order. */
  private CompletableFuture<List<Answer>> complete(List<Look<K>> looks, Need need) {
    List<Wanted<K>> misses = new ArrayList<>();
    for (Look<K> look : looks) {
      if (look instanceof Miss<K> miss) {
        misses.add(miss.wanted());
      }
    }
    return flights
        .join(misses, need)
        .thenApply(List::iterator)
        .thenApply(
            got ->
                looks.stream()
                    .map(look -> look instanceof Hit<K> hit ? hit.answer() : got.next())
                    .toList());
  }

  private <T> CompletableFuture<T> orUnavailable(CompletableFuture<T> reply) {
    return reply.exceptionallyCompose(
        failure -> failedFuture(new UnavailableException(cache.name(), Failures.unwrap(failure))));
  }
}
