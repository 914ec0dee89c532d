package dev.freshet.benchmarks;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.benchmarks.peers.PeerLibrary;
import dev.freshet.benchmarks.peers.PeerReader;
import dev.freshet.benchmarks.peers.PeerSetup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Makes the threads of several clients miss one key together. Counts the loads, and measures when
 * the last thread gets its value.
 */
final class StampedeBenchmark {
  private static final int CLIENTS = 4;
  private static final int THREADS_PER_CLIENT = 16;
  private static final Duration LOAD_TIME = Duration.ofMillis(100);
  private static final int WARM_UPS = 30;
  private static final int STAMPEDES_PER_ROUND = 10;
  private static final List<PeerLibrary> LIBRARIES =
      List.of(
          PeerLibrary.FRESHET,
          PeerLibrary.LETTUCE,
          PeerLibrary.SPRING_LOCKING,
          PeerLibrary.JETCACHE,
          PeerLibrary.REDISSON);

  private final AtomicInteger loads = new AtomicInteger();

  /** Counts down from -1, to stay clear of the ids that other suites use. */
  private int nextId = -1;

  void run(BenchmarkEnvironment environment, int rounds)
      throws InterruptedException, ExecutionException {
    System.out.printf(
        "%nStampede: %d clients of %d threads miss one key, which takes %d ms to load%n",
        CLIENTS, THREADS_PER_CLIENT, LOAD_TIME.toMillis());
    PeerSetup setup = new PeerSetup(environment.redis().uri(), environment.settings(), this::load);
    ExecutorService threads = Executors.newFixedThreadPool(CLIENTS * THREADS_PER_CLIENT);
    try {
      for (PeerLibrary library : LIBRARIES) {
        List<PeerReader> clients =
            Stream.generate(() -> library.open(setup)).limit(CLIENTS).toList();
        List<Double> counts = new ArrayList<>();
        List<Double> times = new ArrayList<>();
        for (int n = -WARM_UPS; n < rounds * STAMPEDES_PER_ROUND; n++) {
          loads.set(0);
          long nanos = slowestReadNanos(clients, threads);
          if (n >= 0) {
            counts.add((double) loads.get());
            times.add((double) nanos / LOAD_TIME.toNanos());
          }
        }
        clients.forEach(PeerReader::close);
        System.out.printf(
            "  %-34s loads %-16s last reader after %s of a load%n",
            library.label(),
            new RoundResults(counts).summary("%.0f"),
            new RoundResults(times).summary("%.2f"));
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private long slowestReadNanos(List<PeerReader> clients, ExecutorService threads)
      throws InterruptedException, ExecutionException {
    int id = nextId--;
    AtomicLong start = new AtomicLong();
    CyclicBarrier together =
        new CyclicBarrier(CLIENTS * THREADS_PER_CLIENT, () -> start.set(System.nanoTime()));
    List<Callable<Long>> reads = new ArrayList<>();
    for (PeerReader client : clients) {
      Callable<Long> read =
          () -> {
            together.await();
            client.get(id);
            return System.nanoTime() - start.get();
          };
      reads.addAll(Collections.nCopies(THREADS_PER_CLIENT, read));
    }
    long last = 0;
    for (Future<Long> read : threads.invokeAll(reads)) {
      last = Math.max(last, read.get());
    }
    return last;
  }

  private String load(Integer id) {
    loads.incrementAndGet();
    Uninterruptibles.sleepUninterruptibly(LOAD_TIME);
    return "loaded";
  }
}
