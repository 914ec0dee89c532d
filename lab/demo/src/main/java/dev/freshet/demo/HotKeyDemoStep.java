package dev.freshet.demo;

import static dev.freshet.demo.DemoPrinter.heading;
import static dev.freshet.demo.DemoPrinter.say;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Stopwatch;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import dev.freshet.sandbox.TrafficGenerator;
import java.util.Collections;
import java.util.List;

/** Shows how the reads of a hot key are spread over the shards, as counted by the Redis servers. */
record HotKeyDemoStep(DemoEnvironment environment, List<FreshCache<Integer, String>> clients) {
  private static final int READS_PER_SECOND = 2_000;
  private static final int PRODUCT = 6;

  void run() {
    heading("6. A spike is spread");
    say(
        "%d clients read one key of the cache `bestseller`, which lies on one of 3 shards.",
        clients.size());
    try (TrafficGenerator normalTraffic =
        new TrafficGenerator(200, clients, client -> client.get(PRODUCT))) {
      normalTraffic.awaitMore(20);
      say("At 200 reads a second, the shards take %s.", percentages(shares(normalTraffic, 200)));
    }
    Stopwatch sinceSpike = Stopwatch.createStarted();
    try (TrafficGenerator spike =
        new TrafficGenerator(READS_PER_SECOND, clients, client -> client.get(PRODUCT))) {
      for (FreshCache<Integer, String> client : clients) {
        while (client.read(PRODUCT).source() != Source.COPY) {
          DemoEnvironment.require(sinceSpike.elapsed().toSeconds() < 30, "the spike was not found");
          spike.awaitMore(10);
        }
      }
      say(
          "The rate jumps to %,d. After %d ms, every client reads copies too.",
          READS_PER_SECOND, sinceSpike.elapsed().toMillis());
      spike.awaitMore(READS_PER_SECOND / 2);
      List<Double> shares = shares(spike, READS_PER_SECOND);
      say("Now the shards take %s, and `freshet hot-keys` says:", percentages(shares));
      environment.runCommand("hot-keys");
      DemoEnvironment.require(Collections.max(shares) < 0.6, "the spike was not spread");
    }
  }

  /** Waits for this many more reads, and returns each shard's share of their GET commands. */
  private List<Double> shares(TrafficGenerator traffic, int reads) {
    environment.shards().forEach(shard -> shard.call("CONFIG", "RESETSTAT"));
    traffic.awaitMore(reads);
    List<Long> gets = environment.shards().stream().map(shard -> shard.callCount("get")).toList();
    double all = gets.stream().mapToLong(Long::longValue).sum();
    return gets.stream().map(each -> each / all).toList();
  }

  private static String percentages(List<Double> shares) {
    return shares.stream().map(share -> Math.round(100 * share) + "%").collect(joining(", "));
  }
}
