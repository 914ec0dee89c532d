package dev.freshet.benchmarks;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Source;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** A client that holds every tenth row in its near cache, and records when each row is evicted. */
final class NearEvictionWatcher implements AutoCloseable {
  private static final int WATCHED_ID_STEP = 10;
  private static final long POLL_INTERVAL_NANOS = 100_000;

  private final Freshet freshet;
  private final FreshCache<Integer, String> cache;
  private final int rows;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Map<Integer, CompletableFuture<Long>> evicted = new HashMap<>();

  NearEvictionWatcher(BenchmarkEnvironment environment, int rows) throws IOException {
    Path settings = environment.settings().resolveSibling("near.yaml");
    Files.writeString(
        settings, Files.readString(environment.settings()).replace("near: off", "near: all"));
    this.freshet = Freshet.connect(settings);
    this.cache = freshet.cache("item", Integer.class, Codec.string()).loadWith(id -> "loaded");
    this.rows = rows;
  }

  void fill() {
    evicted.clear();
    for (int id = 0; id < rows; id += WATCHED_ID_STEP) {
      while (cache.read(id).source() != Source.NEAR) {
        Thread.onSpinWait();
      }
    }
  }

  /** Called for each row just before it changes. Starts to poll the row if it is a watched one. */
  void watch(int id) {
    if (id % WATCHED_ID_STEP == 0) {
      evicted.put(id, CompletableFuture.supplyAsync(() -> firstMiss(id), threads));
    }
  }

  /**
   * Returns, for each watched row, the time from sending its change until it left the near cache.
   */
  List<Double> millis(LatencyProbe.Times times) {
    return evicted.entrySet().stream()
        .map(row -> (row.getValue().join() - times.sent(row.getKey())) / 1e6)
        .toList();
  }

  @Override
  public void close() {
    threads.shutdownNow();
    freshet.close();
  }

  private long firstMiss(int id) {
    while (true) {
      long asked = System.nanoTime();
      if (cache.read(id).source() != Source.NEAR) {
        return asked;
      }
      LockSupport.parkNanos(POLL_INTERVAL_NANOS);
    }
  }
}
