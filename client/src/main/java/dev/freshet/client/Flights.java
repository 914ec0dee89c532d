package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.entry.Place;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Lets the readers of a key in this process share one {@link Flight}. */
final class Flights<K> {
  private final Function<Need, Flight<K>> launch;
  private final ConcurrentMap<Place, CompletableFuture<Answer>> running = new ConcurrentHashMap<>();

  Flights(Function<Need, Flight<K>> launch) {
    this.launch = launch;
  }

  /**
   * Joins the flights that are under way, starts one for all other keys, and tries again for those
   * whose answer is too old for this read, or was for the flight's own reader only. The answers are
   * in the order of the keys.
   */
  CompletableFuture<List<Answer>> join(List<Wanted<K>> keys, Need need) {
    List<Wanted<K>> own = new ArrayList<>();
    List<CompletableFuture<Answer>> answers = new ArrayList<>();
    for (Wanted<K> wanted : keys) {
      if (wanted.alone) {
        own.add(wanted);
        answers.add(wanted.answer);
        continue;
      }
      Place place = wanted.key.place();
      CompletableFuture<Answer> shared = new CompletableFuture<>();
      CompletableFuture<Answer> earlier = running.putIfAbsent(place, shared);
      if (earlier == null) {
        own.add(wanted);
        // Removed first, so that a joiner who must try again starts the next flight.
        Futures.pass(
            wanted.answer.whenComplete((answer, failure) -> running.remove(place, shared)), shared);
      }
      answers.add(earlier == null ? shared : earlier);
    }
    if (!own.isEmpty()) {
      launch.apply(need).round(own);
    }
    return Futures.all(answers).thenCompose(first -> replaceUnfit(keys, first, need));
  }

  /** Keeps later readers from joining a load that has already begun, for any variant. */
  void detach(Place place) {
    if (place.isVariant()) {
      running.keySet().removeIf(other -> Arrays.equals(other.key(), place.key()));
    } else {
      running.remove(place);
    }
  }

  private CompletableFuture<List<Answer>> replaceUnfit(
      List<Wanted<K>> keys, List<Answer> answers, Need need) {
    List<Integer> unfit = new ArrayList<>();
    List<Wanted<K>> again = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      Wanted<K> wanted = keys.get(i);
      // Only a key that had a flight of its own has been given an answer directly.
      boolean joined = !wanted.answer.isDone();
      if (joined && answers.get(i).foreign()) {
        unfit.add(i);
        again.add(Wanted.alone(wanted.key, wanted.withoutRedis));
      } else if (!need.accepts(answers.get(i))) {
        unfit.add(i);
        again.add(new Wanted<>(wanted.key, wanted.withoutRedis));
      }
    }
    if (again.isEmpty()) {
      return completedFuture(answers);
    }
    return join(again, need)
        .thenApply(
            newer -> {
              List<Answer> all = new ArrayList<>(answers);
              IntStream.range(0, unfit.size()).forEach(i -> all.set(unfit.get(i), newer.get(i)));
              return all;
            });
  }
}
