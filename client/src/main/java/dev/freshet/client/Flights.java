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
   * whose answer is too old for this read. The answers are in the order of the keys.
   */
  CompletableFuture<List<Answer>> join(List<Wanted<K>> keys, Need need) {
    List<Wanted<K>> own = new ArrayList<>();
    List<CompletableFuture<Answer>> answers = new ArrayList<>();
    for (Wanted<K> wanted : keys) {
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
    return Futures.all(answers).thenCompose(first -> replaceOld(keys, first, need));
  }

  /** Keeps later readers from joining a load that has already begun, for any variant. */
  void detach(Place place) {
    if (place.isVariant()) {
      running.keySet().removeIf(other -> Arrays.equals(other.key(), place.key()));
    } else {
      running.remove(place);
    }
  }

  private CompletableFuture<List<Answer>> replaceOld(
      List<Wanted<K>> keys, List<Answer> answers, Need need) {
    List<Wanted<K>> again =
        IntStream.range(0, keys.size())
            .filter(i -> !need.accepts(answers.get(i)))
            .mapToObj(i -> new Wanted<>(keys.get(i).key, keys.get(i).withoutRedis))
            .toList();
    if (again.isEmpty()) {
      return completedFuture(answers);
    }
    return join(again, need)
        .thenApply(List::iterator)
        .thenApply(
            newer ->
                answers.stream().map(each -> need.accepts(each) ? each : newer.next()).toList());
  }
}
