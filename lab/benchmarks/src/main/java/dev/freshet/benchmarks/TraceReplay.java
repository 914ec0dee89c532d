package dev.freshet.benchmarks;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.freshet.benchmarks.peers.PeerLibrary;
import dev.freshet.benchmarks.peers.PeerReader;
import dev.freshet.benchmarks.peers.PeerSetup;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;

/**
 * Replays a trace with one library. Two clients read a table through the library, and every
 * hundredth read is followed by an update of the row that was read. A read is stale if it misses a
 * write that ended before the read began.
 */
final class TraceReplay implements AutoCloseable {
  private static final int CLIENTS = 2;
  private static final int THREADS = 16;
  private static final int READS_PER_WRITE = 100;
  private static final long VERY_STALE_NANOS = Duration.ofSeconds(1).toNanos();

  private final String name;
  private final String table;
  private final DataSource pool;
  private final List<Integer> trace;
  private final List<PeerReader> clients;
  private final AtomicIntegerArray versions;
  private final Map<Version, Long> writtenAt = new ConcurrentHashMap<>();
  private final Multiset<String> counts = ConcurrentHashMultiset.create();

  private record Version(int id, int number) {}

  TraceReplay(
      PeerLibrary library,
      String redisUri,
      Path settings,
      DataSource pool,
      String table,
      List<Integer> trace) {
    this.name = library.label();
    this.table = table;
    this.pool = pool;
    this.trace = trace;
    this.versions = new AtomicIntegerArray(Collections.max(trace) + 1);

    PeerSetup setup = new PeerSetup(redisUri, settings, this::load);
    this.clients = Stream.generate(() -> library.open(setup)).limit(CLIENTS).toList();
  }

  /** Replays part of the trace as fast as possible, and adds the results to {@code scores}. */
  void runRound(int from, int reads, ScoreTable scores) {
    counts.clear();
    AtomicInteger next = new AtomicInteger(from);
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    Stopwatch time = Stopwatch.createStarted();
    try {
      IntStream.range(0, THREADS)
          .mapToObj(
              thread ->
                  CompletableFuture.runAsync(
                      () -> work(clients.get(thread % CLIENTS), next, from + reads), threads))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      threads.shutdownNow();
    }
    scores.add(name, "reads/s", reads * 1e9 / time.elapsed().toNanos());
    List.of("loads", "stale", "by over 1 s")
        .forEach(what -> scores.add(name, what, counts.count(what)));
  }

  @Override
  public void close() {
    clients.forEach(PeerReader::close);
  }

  private void work(PeerReader client, AtomicInteger next, int end) {
    for (int at = next.getAndIncrement(); at < end; at = next.getAndIncrement()) {
      int id = trace.get(at % trace.size());
      read(client, id);
      if (at % READS_PER_WRITE == 0) {
        write(client, id);
      }
    }
  }

  private void read(PeerReader client, int id) {
    int written = versions.get(id);
    long began = System.nanoTime();
    String row = client.get(id);
    int got = Integer.parseInt(row, 0, row.indexOf(' '), 10);
    if (got < written) {
      long age = began - writtenAt.getOrDefault(new Version(id, got + 1), began);
      counts.add("stale");
      counts.add("by over 1 s", age > VERY_STALE_NANOS ? 1 : 0);
    }
  }

  private void write(PeerReader client, int id) {
    int version =
        Integer.parseInt(
            query(
                "update " + table + " set version = version + 1 where id = ? returning version",
                id));
    client.evict(id);
    writtenAt.put(new Version(id, version), System.nanoTime());
    versions.accumulateAndGet(id, version, Math::max);
  }

  private String load(Integer id) {
    counts.add("loads");
    return query(
        "select version || ' ' || repeat(md5(id::text), 6) from " + table + " where id = ?", id);
  }

  private String query(String sql, int id) {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setInt(1, id);
      try (ResultSet row = statement.executeQuery()) {
        row.next();
        return row.getString(1);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
