package dev.freshet.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.Redis;
import dev.freshet.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Clients of one deployment on a real Redis, with no pipeline: a test plays that part itself. */
final class Fleet implements AfterEachCallback {
  static final Sandbox SANDBOX = new Sandbox();
  static final Redis REDIS = SANDBOX.redis();

  private static final AtomicInteger count = new AtomicInteger();

  final String name = "fleet" + count.incrementAndGet();
  final SteppedTime time = new SteppedTime();
  final ExecutorService readers = Executors.newCachedThreadPool();
  private final List<Freshet> clients = new ArrayList<>();
  private Path file;

  /** The real clocks, which a test can move on, with a chance that it chooses. */
  static final class SteppedTime implements Time {
    volatile double chance = 0.5;
    private final AtomicLong aheadMillis = new AtomicLong();

    void advance(Duration step) {
      aheadMillis.addAndGet(step.toMillis());
    }

    @Override
    public long now() {
      return Time.SYSTEM.now() + aheadMillis.get();
    }

    @Override
    public long tick() {
      return Time.SYSTEM.tick() + MILLISECONDS.toNanos(aheadMillis.get());
    }

    @Override
    public double random() {
      return chance;
    }
  }

  /** Declares the one cache, {@code c}, as one that the application loads. */
  Fleet tuned(String tuning) {
    return tuned(REDIS.uri(), tuning);
  }

  Fleet tuned(String redisUri, String tuning) {
    return declare(redisUri, "{key: [id], depends-on: [{table: t, key: [id]}], " + tuning + "}");
  }

  Fleet declare(String redisUri, String cache) {
    try {
      file =
          Files.writeString(
              SANDBOX.newFolder(name).resolve("freshet.yaml"),
              "name: %s\nredis: {uri: '%s', timeout: 20s}\ncaches:\n  c: %s"
                  .formatted(name, redisUri, cache));
      return this;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path file() {
    return file;
  }

  /** Each client has its own connections and threads, as a separate process would. */
  Freshet client() {
    Freshet client = new Freshet(deployment(), time);
    clients.add(client);
    return client;
  }

  FreshCache<Integer, String> cache(Loader<Integer, String> loader) {
    return client().cache("c", Integer.class, Codec.json(String.class)).loadWith(loader);
  }

  String redisKey(int id) {
    return name + ":" + deployment().cache("c").fingerprint() + ":" + id;
  }

  /** Writes a mark that lists the cache, and lets clients' earlier marks age. */
  void mark(long at) {
    String cache = deployment().cache("c").fingerprint().text();
    REDIS.call(
        "HSET",
        name + "::mark",
        "version",
        "1",
        "time",
        "" + at,
        "g:" + cache,
        "7",
        "c:" + cache,
        "id:INTEGER");
    time.advance(Deployment.BEAT);
  }

  /** Starts reads, and returns once each is either done or waiting for its answer. */
  <T> List<Future<T>> start(int threads, Callable<T> read) {
    Set<Thread> reading = ConcurrentHashMap.newKeySet();
    CountDownLatch begun = new CountDownLatch(threads);
    Callable<T> watched =
        () -> {
          reading.add(Thread.currentThread());
          begun.countDown();
          try {
            return read.call();
          } finally {
            reading.remove(Thread.currentThread());
          }
        };
    List<Future<T>> results =
        Stream.generate(() -> readers.submit(watched)).limit(threads).toList();
    await()
        .atMost(1, MINUTES)
        .until(
            () ->
                begun.getCount() == 0
                    && reading.stream()
                        .allMatch(thread -> thread.getState() == Thread.State.WAITING));
    return results;
  }

  @Override
  public void afterEach(ExtensionContext context) {
    readers.shutdownNow();
    clients.forEach(Freshet::close);
    await()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .extracting(Thread::getName)
                    .noneMatch(thread -> thread.matches("(freshet|lettuce)-.*")));
  }

  private Deployment deployment() {
    return Deployment.read(SettingsFile.open(file));
  }
}
