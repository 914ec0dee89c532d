package dev.freshet.auditor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.Source;
import dev.freshet.core.ops.AuditResult;
import dev.freshet.core.ops.AuditResult.AuditOutcome;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The verifier on a real Redis. A map stands in for the database, and the test for the pipeline.
 */
class EntryVerifierIT {
  private static final EntryVerifier.VerifyOptions ALL =
      new EntryVerifier.VerifyOptions(OptionalInt.empty(), 100_000, false);

  @AutoClose private final AuditorFixture shop = new AuditorFixture();
  @AutoClose private final Freshet client = Freshet.connect(shop.file);

  @AutoClose("shutdownNow")
  private final ExecutorService thread = Executors.newSingleThreadExecutor();

  private final Map<String, String> rows = new ConcurrentHashMap<>(Map.of("1", "one", "2", "two"));
  private volatile Runnable duringLoad = () -> {};
  private FreshCache<List<String>, String> cache;

  @BeforeEach
  void cacheBothRows() {
    shop.mark("item");
    @SuppressWarnings("unchecked") // There is no class literal for a generic type.
    Class<List<String>> keyType = (Class<List<String>>) (Class<?>) List.class;
    cache =
        client
            .cache("item", keyType, Codec.string())
            .loadWith(
                key -> {
                  duringLoad.run();
                  return rows.get(key.get(0));
                });
    fill("1");
    fill("2");
  }

  @Test
  void entriesThatEqualTheirRowsAreCounted_alsoThoseOfAbsentRows() throws Exception {
    fill("3");

    EntryVerifier.VerifyReport report = finish(start(ALL));

    assertThat(report.caches().get("item").counts()).containsOnly(entry(AuditOutcome.EQUAL, 3L));
    assertThat(report.failures()).isEmpty();
    assertThat(published().stuckAt()).isEqualTo(AuditResult.NEVER);
  }

  @Test
  void anEntryThatDiffersAfterTheMarkHasPassedIsStuck() throws Exception {
    rows.put("1", "changed");

    AuditResult result = audit(ALL);

    assertThat(result.counts())
        .containsOnly(entry(AuditOutcome.STUCK, 1L), entry(AuditOutcome.EQUAL, 1L));
    assertThat(result.examples()).containsExactly(shop.name("item", 1));
    assertThat(published().examples()).isEqualTo(result.examples());
    assertThat(cache.get(List.of("1"))).contains("one");
  }

  @Test
  void soAreTheEntriesOfADeletedRowAndOfAnInsertedRow() throws Exception {
    fill("3");
    rows.remove("1");
    rows.put("3", "inserted");

    assertThat(audit(ALL).examples())
        .containsExactlyInAnyOrder(shop.name("item", 1), shop.name("item", 3));
  }

  @Test
  void aRepairDeletesOnlyTheStuckEntry() throws Exception {
    rows.put("1", "changed");

    AuditResult result = audit(new EntryVerifier.VerifyOptions(OptionalInt.empty(), 100_000, true));

    assertThat(result.counts())
        .containsOnly(entry(AuditOutcome.REPAIRED, 1L), entry(AuditOutcome.EQUAL, 1L));
    assertThat(shop.redis.call("KEYS", "shop:item:*")).isEqualTo(shop.key("item", 2));
  }

  @Test
  void anEntryThatIsInvalidatedDuringTheCheckIsNotReported() throws Exception {
    duringLoad =
        () -> {
          rows.put("1", "changed");
          shop.redis.call("DEL", shop.key("item", 1));
        };

    assertOnlyInFlight(audit(ALL));
  }

  @Test
  void anEntryThatIsReplacedDuringTheCheckIsNotReported() throws Exception {
    // A correct entry is put aside, and replaces a wrong one while the verifier loads the row.
    shop.redis.call("RENAME", shop.key("item", 1), "replacement");
    rows.put("1", "other");
    long loaded = System.currentTimeMillis();
    // Entries are told apart by their headers, which hold times in milliseconds.
    await().until(() -> System.currentTimeMillis() > loaded);
    fill("1");
    rows.put("1", "one");
    duringLoad = () -> shop.redis.call("COPY", "replacement", shop.key("item", 1), "REPLACE");

    assertOnlyInFlight(audit(ALL));
  }

  @Test
  void anEntryThatDiffersIsNotJudgedWhileTheMarkIsBehind() throws Exception {
    rows.put("1", "changed");
    AtomicLong readsAtLoad = new AtomicLong(Long.MAX_VALUE);
    duringLoad = () -> readsAtLoad.set(entryReads());

    Future<EntryVerifier.VerifyReport> pass = start(ALL);
    // The invalidation arrives only after the verifier has looked at the entry twice more.
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> pass.isDone() || entryReads() - 2 >= readsAtLoad.get());
    shop.redis.call("DEL", shop.key("item", 1));

    assertOnlyInFlight(finish(pass).caches().get("item"));
  }

  @Test
  void aFailedLoadDecidesNothing_andHidesNoEarlierFinding() throws Exception {
    rows.put("1", "changed");
    audit(ALL);
    duringLoad =
        () -> {
          throw new IllegalStateException("the database is down");
        };

    EntryVerifier.VerifyReport report = finish(start(ALL));

    assertThat(report.caches().get("item").counts())
        .containsOnly(entry(AuditOutcome.UNDECIDED, 2L));
    assertThat(report.failures().get("cache item")).hasRootCauseMessage("the database is down");
    assertThat(published().count(AuditOutcome.STUCK)).isEqualTo(1);
  }

  @Test
  void onlyAFullPassClearsAnEarlierFinding_andItsTimeIsKept() throws Exception {
    rows.put("1", "changed");
    long stuckAt = audit(ALL).stuckAt();
    rows.put("1", "one");

    assertThat(audit(new EntryVerifier.VerifyOptions(OptionalInt.of(1), 100_000, false)).counts())
        .containsOnly(entry(AuditOutcome.EQUAL, 1L));
    assertThat(published().count(AuditOutcome.STUCK)).isEqualTo(1);

    audit(ALL);
    assertThat(published().count(AuditOutcome.STUCK)).isZero();
    assertThat(published().stuckAt()).isEqualTo(stuckAt).isNotEqualTo(AuditResult.NEVER);
  }

  @Test
  void aCacheThatNoMarkListsIsAnObstacle() throws Exception {
    shop.redis.call("DEL", "shop::mark");

    EntryVerifier.VerifyReport report = start(ALL).get();

    assertThat(report.failures().get("cache item")).hasMessageContaining("does not list it");
    assertThat(AuditResult.read(shop.shards).join()).isEmpty();
  }

  private static void assertOnlyInFlight(AuditResult result) {
    assertThat(result.counts())
        .containsOnly(entry(AuditOutcome.IN_FLIGHT, 1L), entry(AuditOutcome.EQUAL, 1L));
    assertThat(result.examples()).isEmpty();
  }

  private void fill(String id) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .until(() -> cache.read(List.of(id)).source() == Source.REDIS);
  }

  private long entryReads() {
    return shop.redis.callCount("get") + shop.redis.callCount("mget");
  }

  private AuditResult audit(EntryVerifier.VerifyOptions options) throws Exception {
    return finish(start(options)).caches().get("item");
  }

  private Future<EntryVerifier.VerifyReport> start(EntryVerifier.VerifyOptions options) {
    return thread.submit(
        new EntryVerifier(shop.deployment, shop.shards, Map.of("item", cache), options)::runPass);
  }

  /** Keeps the mark moving until the pass has ended. */
  private EntryVerifier.VerifyReport finish(Future<EntryVerifier.VerifyReport> pass)
      throws Exception {
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () -> {
              shop.mark("item");
              return pass.isDone();
            });
    return pass.get();
  }

  private AuditResult published() {
    return AuditResult.read(shop.shards).join().get("item");
  }
}
