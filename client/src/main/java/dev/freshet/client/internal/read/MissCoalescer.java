package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.origin.ReaderOrigin;
import dev.freshet.core.entry.EntryLocation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Lets the readers in this process that miss the same key share one {@link MissResolver}, and so
 * one load. A reader that joins another's load still checks the result against its own requirement
 * (rule 7). {@link CacheReader} calls this on any thread, and no method blocks.
 */
final class MissCoalescer<K> {
  private final Function<ReadRequest<K>, MissResolver<K>> newResolver;
  private final ConcurrentMap<EntryLocation, RunningLoad> running = new ConcurrentHashMap<>();

  /** A resolver's work on one key, for a reader with this origin. */
  private record RunningLoad(ReaderOrigin origin, CompletableFuture<ReadResult> result) {}

  MissCoalescer(Function<ReadRequest<K>, MissResolver<K>> newResolver) {
    this.newResolver = newResolver;
  }

  /**
   * Returns a result for each key, in order. A key joins a resolver that is already running for it,
   * unless that is for a reader with another origin, and one new resolver takes all other keys. A
   * key is tried again if its result is too old for this read, or was only for the reader who
   * loaded it (rule 9).
   */
  CompletableFuture<List<ReadResult>> join(List<PendingMiss<K>> keys, ReadRequest<K> request) {
    List<PendingMiss<K>> own = new ArrayList<>();
    List<CompletableFuture<ReadResult>> results = new ArrayList<>();
    for (PendingMiss<K> pending : keys) {
      if (pending.unshared) {
        own.add(pending);
        results.add(pending.result);
        continue;
      }
      EntryLocation location = pending.key.location();
      RunningLoad shared = new RunningLoad(request.loader().origin(), new CompletableFuture<>());
      RunningLoad earlier = running.putIfAbsent(location, shared);
      if (earlier == null) {
        own.add(pending);
        // Remove the key before completing it, so that a joiner that must retry starts a new
        // resolver.
        Futures.forward(
            pending.result.whenComplete((result, failure) -> running.remove(location, shared)),
            shared.result());
        results.add(shared.result());
      } else if (earlier.origin().equals(shared.origin())) {
        results.add(earlier.result());
      } else {
        // This read waits for the lease instead, and then checks the entry against its own origin.
        own.add(pending);
        results.add(pending.result);
      }
    }
    if (!own.isEmpty()) {
      newResolver.apply(request).runRound(own);
    }
    return Futures.all(results).thenCompose(first -> retryUnusable(keys, first, request));
  }

  /** Keeps later readers from joining a load that has already begun, for any variant of the key. */
  void detach(EntryLocation location) {
    if (location.isVariant()) {
      running.keySet().removeIf(other -> Arrays.equals(other.key(), location.key()));
    } else {
      running.remove(location);
    }
  }

  private CompletableFuture<List<ReadResult>> retryUnusable(
      List<PendingMiss<K>> keys, List<ReadResult> results, ReadRequest<K> request) {
    List<Integer> retryIndexes = new ArrayList<>();
    List<PendingMiss<K>> retries = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      PendingMiss<K> pending = keys.get(i);
      // A key's own future is completed only if this read ran the resolver for that key.
      boolean joined = !pending.result.isDone();
      if (joined && results.get(i).foreign()) {
        retryIndexes.add(i);
        retries.add(PendingMiss.unshared(pending.key, pending.withoutRedis));
      } else if (!request.requirement().accepts(results.get(i))) {
        retryIndexes.add(i);
        retries.add(new PendingMiss<>(pending.key, pending.withoutRedis));
      }
    }
    if (retries.isEmpty()) {
      return completedFuture(results);
    }
    return join(retries, request)
        .thenApply(
            newer -> {
              List<ReadResult> all = new ArrayList<>(results);
              IntStream.range(0, retryIndexes.size())
                  .forEach(i -> all.set(retryIndexes.get(i), newer.get(i)));
              return all;
            });
  }
}
