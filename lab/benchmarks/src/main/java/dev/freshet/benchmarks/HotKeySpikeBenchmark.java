package dev.freshet.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import com.google.common.base.Stopwatch;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.core.hot.HotKeyList;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.AnyShardSelector;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.TrafficGenerator;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Replays a trace on a Redis Cluster, and adds a spike of reads on one key in each round.
 * Meanwhile, another key is read at just under half the hot-key threshold.
 */
final class HotKeySpikeBenchmark {
  static final int SPIKE_RATE = 3_000;

  private static final int CLIENTS = 4;
  private static final int TRACE_RATE = 2_000;
  private static final int LUKEWARM_RATE = 490;
  private static final int MEASURED_SECONDS = 5;
  private static final int LUKEWARM_ID = -1;

  private final BenchmarkEnvironment environment;
  private final ShardRouter shards;
  private final List<FreshCache<Integer, String>> clients;

  /** The reads of all keys but the spike's, counted by the port of their shard. */
  private final Multiset<Integer> otherReads = ConcurrentHashMultiset.create();

  private final Set<Integer> listed = ConcurrentHashMap.newKeySet();
  private final String keyPrefix;

  private HotKeySpikeBenchmark(
      BenchmarkEnvironment environment,
      ShardRouter shards,
      List<FreshCache<Integer, String>> clients) {
    this.environment = environment;
    this.shards = shards;
    this.clients = clients;
    this.keyPrefix = environment.keyPrefix("spread");
  }

  static void run(BenchmarkEnvironment environment, List<Integer> trace, int rounds) {
    System.out.printf("%nA spike of %,d reads/s on one key%n", SPIKE_RATE);
    List<Freshet> processes =
        Stream.generate(() -> Freshet.connect(environment.settings())).limit(CLIENTS).toList();
    try (ShardRouter shards = new ShardRouter(environment.deployment());
        HikariDataSource pool = environment.newPool()) {
      List<FreshCache<Integer, String>> clients =
          processes.stream()
              .map(each -> each.cache("spread", Integer.class, Codec.string()).loadFrom(pool))
              .toList();
      new HotKeySpikeBenchmark(environment, shards, clients).replay(trace, rounds);
      new HotCopyDelayBenchmark(clients, pool).run();
    } finally {
      processes.forEach(Freshet::close);
    }
  }

  private void replay(List<Integer> trace, int rounds) {
    // Cache every key first. A miss costs several GETs, which would be counted as the spike's.
    Iterables.partition(Set.copyOf(trace), 500).forEach(clients.get(0)::getAll);
    AtomicInteger next = new AtomicInteger();
    List<Double> millis = new ArrayList<>();
    List<Double> shares = new ArrayList<>();
    try (TrafficGenerator replay =
            new TrafficGenerator(
                TRACE_RATE,
                clients,
                client -> readOther(client, trace.get(next.getAndIncrement() % trace.size())));
        TrafficGenerator lukewarm =
            new TrafficGenerator(LUKEWARM_RATE, clients, client -> readOther(client, LUKEWARM_ID));
        TrafficGenerator watch =
            new TrafficGenerator(100, List.of(new AnyShardSelector(shards)), this::noteListed)) {
      replay.awaitMore(15 * TRACE_RATE);
      for (int round = 1; round <= rounds; round++) {
        int id = LUKEWARM_ID - round;
        Stopwatch sinceBegin = Stopwatch.createStarted();
        try (TrafficGenerator spike =
            new TrafficGenerator(SPIKE_RATE, clients, client -> client.get(id))) {
          while (!listed.contains(id)) {
            Preconditions.checkState(sinceBegin.elapsed().toSeconds() < 30, "no key became hot");
            watch.awaitMore(1);
          }
          millis.add((double) sinceBegin.elapsed().toMillis());
          shares.add(busiestShardShare(spike));
        }
      }
    }
    System.out.printf(
        """
          Milliseconds until it is listed       %s
          The busiest shard's share after that  %s
          Other keys that were ever listed      %d, in %,d reads of the trace
        """,
        new RoundResults(millis).summary("%.0f"),
        new RoundResults(shares).summary("%.1f%%"),
        listed.size() - rounds,
        next.get());
  }

  private double busiestShardShare(TrafficGenerator spike) {
    List<Long> before = environment.shards().stream().map(this::spikeReads).toList();
    spike.awaitMore(MEASURED_SECONDS * SPIKE_RATE);
    LongSummaryStatistics reads =
        IntStream.range(0, before.size())
            .mapToLong(i -> spikeReads(environment.shards().get(i)) - before.get(i))
            .summaryStatistics();
    return 100.0 * reads.getMax() / reads.getSum();
  }

  /** Returns the shard's own count of GETs, minus the clients' reads of other keys. */
  private long spikeReads(RedisServer shard) {
    return shard.callCount("get") - otherReads.count(shard.port());
  }

  private void readOther(FreshCache<Integer, String> client, int id) {
    client.get(id);
    otherReads.add(shards.shardOf((keyPrefix + id).getBytes(UTF_8)).join().port());
  }

  private void noteListed(AnyShardSelector anyShard) {
    for (EntryName name : anyShard.ask(HotKeyList::read).join().keySet()) {
      listed.add(Integer.valueOf(name.parts().get(0)));
    }
  }
}
