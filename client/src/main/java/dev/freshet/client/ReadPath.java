package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.core.Failures;
import dev.freshet.core.key.EntryName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cache's reads. A hit is a single round trip. Anything else joins the one {@link Flight} that
 * this process runs for the key, and tries again if what that brings back is too old for it.
 *
 * <p>Nothing here blocks, so it may run on a reader's, a network or a timer thread.
 */
final class ReadPath<K> {
  private static final Logger log = LoggerFactory.getLogger(ReadPath.class);

  private final Keys<K> keys;
  private final Flight.Context<K> context;
  private final ConcurrentMap<EntryName, CompletableFuture<Answer>> flights =
      new ConcurrentHashMap<>();
  private final Set<EntryName> refreshing = ConcurrentHashMap.newKeySet();

  ReadPath(Keys<K> keys, Flight.Context<K> context) {
    this.keys = keys;
    this.context = context;
  }

  CompletableFuture<Answer> read(K key, Need need) {
    return lookUp(keys.guess(key), need, true);
  }

  CompletableFuture<Void> invalidate(K given) {
    Key<K> guess = keys.guess(given);
    return orUnavailable(
            context.shards().linkFor(guess.redisKey()).thenCompose(context.marks()::reread))
        .thenCompose(
            mark -> {
              Key<K> key = keys.confirm(guess, mark);
              return orUnavailable(context.shards().unlink(List.of(key.redisKey())))
                  // Later readers must not join a load that began before this call.
                  .thenRun(() -> flights.remove(key.name()));
            });
  }

  private CompletableFuture<Answer> lookUp(Key<K> key, Need need, boolean guessed) {
    return context
        .shards()
        .linkFor(key.redisKey())
        .thenCompose(link -> Sighting.after(context.marks().recent(link), link, key))
        .thenApply(Optional::of)
        .exceptionally(
            failure -> {
              context.outage().report(failure);
              return Optional.empty();
            })
        .thenCompose(
            sighting -> {
              if (sighting.isEmpty()) {
                return join(key, need);
              }
              Key<K> confirmed = guessed ? keys.confirm(key, sighting.get().mark()) : key;
              return confirmed == key
                  ? serve(key, need, sighting.get())
                  : lookUp(confirmed, need, false);
            });
  }

  private CompletableFuture<Answer> serve(Key<K> key, Need need, Sighting sighting) {
    Answer hit = context.rules().judge(sighting.stored(), sighting.mark(), key.shape(), need);
    if (hit == null) {
      return join(key, need);
    }
    if (context.rules().isDueForRefresh(hit.entry().header())) {
      refresh(key, sighting);
    }
    return completedFuture(hit);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The outcome is passed on to the shared future.
  private CompletableFuture<Answer> join(Key<K> key, Need need) {
    CompletableFuture<Answer> own = new CompletableFuture<>();
    CompletableFuture<Answer> running = flights.putIfAbsent(key.name(), own);
    if (running != null) {
      return running.thenCompose(
          answer -> need.isMetBy(answer) ? completedFuture(answer) : join(key, need));
    }
    new Flight<>(context, key)
        .satisfy(need)
        .whenComplete(
            (answer, failure) -> {
              // Removed first, so that a joiner who must try again starts the next flight.
              flights.remove(key.name(), own);
              if (failure == null) {
                own.complete(answer);
              } else {
                own.completeExceptionally(failure);
              }
            });
    return own;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits; a failure is logged.
  private void refresh(Key<K> key, Sighting sighting) {
    if (refreshing.add(key.name())) {
      new Flight<>(context, key)
          .refresh(sighting)
          .whenComplete(
              (done, failure) -> {
                refreshing.remove(key.name());
                if (failure != null) {
                  // The message of a loader's exception may quote a row.
                  log.warn(
                      "An early refresh of cache '{}' failed with {}",
                      context.name(),
                      Failures.root(failure).getClass().getName());
                }
              });
    }
  }

  private <T> CompletableFuture<T> orUnavailable(CompletableFuture<T> reply) {
    return reply.exceptionallyCompose(
        failure ->
            failedFuture(new UnavailableException(context.name(), Failures.unwrap(failure))));
  }
}
