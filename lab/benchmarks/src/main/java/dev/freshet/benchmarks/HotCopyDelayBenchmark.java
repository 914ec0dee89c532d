package dev.freshet.benchmarks;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.math.Quantiles;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.sandbox.TrafficGenerator;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;

/**
 * Updates a hot key 50 times a second, and measures how long after each commit an older version is
 * still served.
 */
final class HotCopyDelayBenchmark {
  private static final int ID = 0;
  private static final int UPDATES_PER_SECOND = 50;
  private static final int WARM_UP_UPDATES = 1_500;
  private static final int MEASURED_UPDATES = 1_000;

  private final List<FreshCache<Integer, String>> clients;
  private final DataSource pool;

  /** When each version's commit returned. */
  private final List<Long> committedAt = new CopyOnWriteArrayList<>(List.of(0L));

  /**
   * For each source and version, the start of the last read that got that version from that source.
   */
  private final Map<Served, Long> lastAskedAt = new ConcurrentHashMap<>();

  private final Multiset<Source> sources = ConcurrentHashMultiset.create();

  private record Served(Source source, int version) {}

  HotCopyDelayBenchmark(List<FreshCache<Integer, String>> clients, DataSource pool) {
    this.clients = clients;
    this.pool = pool;
  }

  void run() {
    try (TrafficGenerator reads =
            new TrafficGenerator(HotKeySpikeBenchmark.SPIKE_RATE, clients, this::read);
        TrafficGenerator updates =
            new TrafficGenerator(UPDATES_PER_SECOND, List.of(pool), this::update)) {
      updates.awaitMore(WARM_UP_UPDATES);
      sources.clear();
      updates.awaitMore(MEASURED_UPDATES + UPDATES_PER_SECOND);
    }
    System.out.printf(
        "  Updated %d times a second, it is read from %s%n", UPDATES_PER_SECOND, sources);
    for (Source source : List.of(Source.REDIS, Source.COPY)) {
      Map<Integer, Double> millis = Quantiles.percentiles().indexes(50, 99).compute(delays(source));
      System.out.printf(
          "  From commit to the last older read from %-5s  p50 %.1f ms, p99 %.1f ms%n",
          source, millis.get(50), millis.get(99));
    }
  }

  private List<Double> delays(Source source) {
    List<Double> millis = new ArrayList<>();
    long lastOlder = committedAt.get(1);
    for (int version = 1; version <= WARM_UP_UPDATES + MEASURED_UPDATES; version++) {
      lastOlder =
          Math.max(lastOlder, lastAskedAt.getOrDefault(new Served(source, version - 1), lastOlder));
      millis.add(Math.max(0, lastOlder - committedAt.get(version)) / 1e6);
    }
    return millis.subList(WARM_UP_UPDATES, millis.size());
  }

  private void read(FreshCache<Integer, String> client) {
    long askedAt = System.nanoTime();
    Read<String> read = client.read(ID);
    String row = read.value().orElseThrow();
    int version = Integer.parseInt(row, row.lastIndexOf(':') + 1, row.length() - 1, 10);
    lastAskedAt.merge(new Served(read.source(), version), askedAt, Math::max);
    sources.add(read.source());
  }

  private void update(DataSource database) {
    try (Connection connection = database.getConnection();
        Statement update = connection.createStatement()) {
      update.execute("update other set version = version + 1 where id = " + ID);
      committedAt.add(System.nanoTime());
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
