package dev.freshet.benchmarks;

import com.google.common.base.Splitter;
import com.google.common.collect.Iterators;
import dev.freshet.benchmarks.peers.PeerLibrary;
import dev.freshet.benchmarks.peers.PeerReader;
import dev.freshet.benchmarks.peers.PeerSetup;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * A JMH benchmark that reads cached keys at random. The libraries take turns, one in each JMH
 * iteration.
 */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters, and then calls fill.
public class CacheHitBenchmark {
  @Param("")
  String libraries;

  @Param("")
  String redisUri;

  @Param("")
  String settings;

  @Param("0")
  int keys;

  @Param("0")
  int valueBytes;

  private final AtomicInteger loads = new AtomicInteger();
  private Integer[] ids;
  private List<PeerReader> readers;
  private Iterator<PeerReader> readerCycle;
  private PeerReader reader;

  /** Returns the ids for values of this size. No other size uses these ids. */
  static IntStream ids(int keys, int valueBytes) {
    return IntStream.range(valueBytes, valueBytes + keys);
  }

  /** Caches every key, and checks what comes back. */
  @Setup(Level.Trial)
  public void fill() {
    ids = ids(keys, valueBytes).boxed().toArray(Integer[]::new);
    readers =
        Splitter.on(' ')
            .splitToStream(libraries)
            .map(PeerLibrary::valueOf)
            .map(this::openAndFill)
            .toList();
    readerCycle = Iterators.cycle(readers);
    loads.set(0);
    // Near hits allocate nothing, so no later collection would compact the objects that filling has
    // left scattered over the heap.
    System.gc();
  }

  /** Switches to the next library. */
  @Setup(Level.Iteration)
  public void next() {
    reader = readerCycle.next();
  }

  /** One hit. */
  @Benchmark
  public String read() {
    return reader.get(ids[ThreadLocalRandom.current().nextInt(ids.length)]);
  }

  /** Fails the run unless every read was a hit. */
  @TearDown(Level.Trial)
  public void close() {
    readers.forEach(PeerReader::close);
    if (loads.get() > 0) {
      throw new IllegalStateException(
          "Every read must be a hit, but " + libraries + " missed " + loads + " times");
    }
  }

  private PeerReader openAndFill(PeerLibrary library) {
    PeerReader opened = library.open(new PeerSetup(redisUri, Path.of(settings), this::load));
    Stream.of(ids).forEach(opened::get);
    for (Integer id : ids) {
      if (!opened.get(id).equals(JsonDocumentGenerator.of(id, valueBytes))) {
        throw new IllegalStateException(library + " returned a wrong value");
      }
    }
    return opened;
  }

  private String load(Integer id) {
    loads.incrementAndGet();
    return JsonDocumentGenerator.of(id, valueBytes);
  }
}
