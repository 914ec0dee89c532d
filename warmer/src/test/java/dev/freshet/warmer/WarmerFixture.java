package dev.freshet.warmer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.CacheBuilder;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.internal.CacheInternals;
import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.PostgresServer;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.warmer.internal.job.JobState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** An application that loads its one cache itself. A test plays the pipeline's part. */
final class WarmerFixture implements AfterEachCallback {
  static final Sandbox SANDBOX = new Sandbox();
  static final RedisServer REDIS = SANDBOX.redis();
  static final PostgresServer POSTGRES = SANDBOX.postgres();

  static {
    Awaitility.setDefaultTimeout(Duration.ofSeconds(60));
    Awaitility.setDefaultPollInterval(Duration.ofMillis(20));
  }

  /** Each key, as often as it was loaded. */
  final Queue<Integer> loaded = new ConcurrentLinkedQueue<>();

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private String tuning;
  private Path file;

  static List<Integer> ids(int count) {
    return IntStream.range(0, count).boxed().toList();
  }

  @SuppressWarnings("unchecked")
  static <K> WarmableCache<K> warmable(FreshCache<K, ?> cache) {
    return CacheInternals.of(cache).warmable().orElseThrow();
  }

  WarmerFixture withTuning(String tuning) throws IOException {
    this.tuning = tuning;
    return withRedisUri(REDIS.uri());
  }

  /** Sets the way to Redis for the next clients. */
  WarmerFixture withRedisUri(String uri) throws IOException {
    file =
        Files.writeString(
            SANDBOX.newFolder("app").resolve("freshet.yaml"),
            """
            name: app
            redis: {uri: '%s', timeout: 20s}
            caches:
              c: {key: [id], depends-on: [{table: t, key: [id]}], max-staleness: 1h, %s}
            """
                .formatted(uri, tuning));
    return this;
  }

  /** Opens the cache on a new client, as a separate process would. */
  CacheBuilder<Integer, String> open() {
    return closeAfterTest(Freshet.connect(file)).cache("c", Integer.class, Codec.string());
  }

  FreshCache<Integer, String> cache() {
    return cache(batch -> {});
  }

  FreshCache<Integer, String> cache(Consumer<Set<Integer>> duringLoad) {
    return open()
        .loadAllWith(
            batch -> {
              duringLoad.accept(batch);
              loaded.addAll(batch);
              return batch.stream().collect(toMap(id -> id, id -> "page " + id));
            });
  }

  Warmer warmer() {
    return closeAfterTest(new Warmer());
  }

  DeploymentSettings deployment() {
    return DeploymentSettings.read(SettingsFile.open(file));
  }

  Fingerprint fingerprint() {
    return deployment().cache("c").fingerprint();
  }

  ShardRouter shards() {
    return closeAfterTest(new ShardRouter(deployment()));
  }

  /** Lists the cache; a new generation is a flush. */
  void writeMark(int generation) {
    REDIS.call(
        "HSET",
        "app::mark",
        "version",
        "1",
        "time",
        "" + System.currentTimeMillis(),
        "g:" + fingerprint(),
        "" + generation,
        "c:" + fingerprint(),
        "id:INTEGER");
  }

  String key(int id) {
    return "app:" + fingerprint() + ":" + id;
  }

  JobState jobState() {
    String stored = REDIS.call("HGET", "app::job:warm:" + fingerprint(), "ledger");
    return JobState.decode((stored + " ").getBytes(UTF_8));
  }

  void awaitRun(int loadsInAll) {
    await().until(() -> loaded.size() >= loadsInAll && jobState().finishedAt() != 0);
    assertThat(loaded).hasSize(loadsInAll);
  }

  <T extends AutoCloseable> T closeAfterTest(T resource) {
    opened.push(resource);
    return resource;
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    while (!opened.isEmpty()) {
      opened.pop().close();
    }
    REDIS.call("CONFIG", "SET", "maxmemory", "0");
    REDIS.call("FLUSHALL");
    REDIS.call("CONFIG", "RESETSTAT");
    await()
        .untilAsserted(
            () ->
                assertThat(Thread.getAllStackTraces().keySet())
                    .extracting(Thread::getName)
                    .noneMatch(thread -> thread.matches("(freshet|lettuce)-.*")));
  }
}
