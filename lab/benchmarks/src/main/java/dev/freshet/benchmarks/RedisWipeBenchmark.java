package dev.freshet.benchmarks;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Source;
import dev.freshet.sandbox.TrafficGenerator;
import dev.freshet.warmer.Warmer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Replays a trace into two caches at once, and wipes Redis in each round. Only one of the caches
 * warms its most-read keys.
 */
final class RedisWipeBenchmark {
  private static final int TOP = 5_000;
  private static final int RATE = 2_000;
  private static final int SECONDS_BEFORE = 30;
  private static final int SECONDS_AFTER = 10;

  static final BenchmarkEnvironment.Extras EXTRAS =
      new BenchmarkEnvironment.Extras(
          "",
          """
          plain: {key: [id], depends-on: [{table: other, key: [id]}], near: off}
          ranked: {key: [id], depends-on: [{table: other, key: [id]}], near: off, warm: {top: %d}}
          """
              .formatted(TOP));

  private RedisWipeBenchmark() {}

  static void run(BenchmarkEnvironment environment, List<Integer> trace, int rounds) {
    System.out.printf("%nThe %,d reads after Redis is wiped%n", SECONDS_AFTER * RATE);
    try (Freshet freshet = Freshet.connect(environment.settings());
        Warmer warmer = new Warmer()) {
      Contender plain = new Contender(freshet, "plain");
      Contender ranked = new Contender(freshet, "ranked");
      List<Contender> both = List.of(plain, ranked);
      warmer.add(ranked.cache).start();
      AtomicInteger next = new AtomicInteger();
      try (TrafficGenerator replay =
          new TrafficGenerator(
              RATE,
              Collections.nCopies(4, both),
              each -> {
                int id = trace.get(next.getAndIncrement() % trace.size());
                each.forEach(contender -> contender.read(id));
              })) {
        for (int round = 0; round < rounds; round++) {
          replay.awaitMore(SECONDS_BEFORE * RATE);
          environment.redis().call("FLUSHALL");
          both.forEach(contender -> contender.counts.clear());
          replay.awaitMore(SECONDS_AFTER * RATE);
          both.forEach(Contender::endRound);
        }
      }
      plain.print("Without warming");
      ranked.print("With top: " + TOP);
    }
  }

  private static final class Contender {
    final FreshCache<Integer, String> cache;
    final Multiset<String> counts = ConcurrentHashMultiset.create();
    private final ListMultimap<String, Double> rounds = LinkedListMultimap.create();

    Contender(Freshet freshet, String name) {
      this.cache = freshet.cache(name, Integer.class, Codec.string()).loadAllWith(this::load);
    }

    void read(int id) {
      if (cache.read(id).source() == Source.LOADER) {
        counts.add("reads that waited for a load");
      }
    }

    void endRound() {
      counts.forEachEntry((what, count) -> rounds.put(what, (double) count));
    }

    void print(String title) {
      System.out.printf("  %s%n", title);
      for (String what : new TreeSet<>(rounds.keySet())) {
        System.out.printf(
            "    %-30s %s%n", what, new RoundResults(rounds.get(what)).summary("%,.0f"));
      }
    }

    private Map<Integer, String> load(Set<Integer> ids) {
      counts.add("loads");
      counts.add("keys loaded", ids.size());
      return Maps.toMap(ids, id -> "Item " + id);
    }
  }
}
