package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.core.entry.EntryLocation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Lets the readers of a key in this process share one {@link MissResolver}. */
final class MissCoalescer<K> {
  private final Function<ReadRequest<K>, MissResolver<K>> launch;
  private final ConcurrentMap<EntryLocation, CompletableFuture<ReadResult>> running =
      new ConcurrentHashMap<>();

  MissCoalescer(Function<ReadRequest<K>, MissResolver<K>> launch) {
    this.launch = launch;
  }

  /**
   * Joins the flights that are under way, starts one for all other keys, and tries again for those
   * whose answer is too old for this read, or was for the flight's own reader only. The answers are
   * in the order of the keys.
   */
  CompletableFuture<List<ReadResult>> join(List<PendingMiss<K>> keys, ReadRequest<K> request) {
    List<PendingMiss<K>> own = new ArrayList<>();
    List<CompletableFuture<ReadResult>> answers = new ArrayList<>();
    for (PendingMiss<K> pending : keys) {
      if (pending.alone) {
        own.add(pending);
        answers.add(pending.answer);
        continue;
      }
      EntryLocation place = pending.key.place();
      CompletableFuture<ReadResult> shared = new CompletableFuture<>();
      CompletableFuture<ReadResult> earlier = running.putIfAbsent(place, shared);
      if (earlier == null) {
        own.add(pending);
        // Removed first, so that a joiner who must try again starts the next flight.
        Futures.pass(
            pending.answer.whenComplete((answer, failure) -> running.remove(place, shared)),
            shared);
      }
      answers.add(earlier == null ? shared : earlier);
    }
    if (!own.isEmpty()) {
      launch.apply(request).round(own);
    }
    return Futures.all(answers).thenCompose(first -> replaceUnfit(keys, first, request));
  }

  /** Keeps later readers from joining a load that has already begun, for any variant. */
  void detach(EntryLocation place) {
    if (place.isVariant()) {
      running.keySet().removeIf(other -> Arrays.equals(other.key(), place.key()));
    } else {
      running.remove(place);
    }
  }

  private CompletableFuture<List<ReadResult>> replaceUnfit(
      List<PendingMiss<K>> keys, List<ReadResult> answers, ReadRequest<K> request) {
    List<Integer> unfit = new ArrayList<>();
    List<PendingMiss<K>> again = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      PendingMiss<K> pending = keys.get(i);
      // Only a key that had a flight of its own has been given an answer directly.
      boolean joined = !pending.answer.isDone();
      if (joined && answers.get(i).foreign()) {
        unfit.add(i);
        again.add(PendingMiss.alone(pending.key, pending.withoutRedis));
      } else if (!request.requirement().accepts(answers.get(i))) {
        unfit.add(i);
        again.add(new PendingMiss<>(pending.key, pending.withoutRedis));
      }
    }
    if (again.isEmpty()) {
      return completedFuture(answers);
    }
    return join(again, request)
        .thenApply(
            newer -> {
              List<ReadResult> all = new ArrayList<>(answers);
              IntStream.range(0, unfit.size()).forEach(i -> all.set(unfit.get(i), newer.get(i)));
              return all;
            });
  }
}
