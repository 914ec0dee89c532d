package dev.freshet.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.RedisProxy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Many reads at once, from one thread or from several. */
class BulkAndAsyncIT {
  @RegisterExtension
  final ClientFixture fixture =
      new ClientFixture().withTuning("max-staleness: 10m, load-timeout: 1m");

  private final List<Set<Integer>> loads = new CopyOnWriteArrayList<>();

  @Test
  void onlyTheMissesAreLoadedInOneCallAndTheResultKeepsTheOrder() {
    FreshCache<Integer, String> cache = fixture.open(Codec.string()).loadAllWith(this::load);
    cache.get(2);

    assertThat(cache.getAll(List.of(3, 0, 2, 1, 3)))
        .containsExactly(Map.entry(3, "v3"), Map.entry(2, "v2"), Map.entry(1, "v1"));
    assertThat(cache.getAll(List.of(0, 1, 2, 3))).hasSize(3);
    assertThat(cache.getAll(List.of())).isEmpty();
    assertThat(loads).containsExactly(Set.of(2), Set.of(3, 0, 1));
  }

  @Test
  void aKeyThatIsInvalidatedDuringABulkLoadIsNotStoredAndTheOthersAre() {
    FreshCache<Integer, String> cache =
        fixture
            .open(Codec.string())
            .loadAllWith(
                ids -> {
                  ClientFixture.REDIS.call("UNLINK", fixture.redisKey(2));
                  return load(ids);
                });

    cache.getAll(List.of(1, 2, 3));
    cache.getAll(List.of(1, 2, 3));

    assertThat(loads).containsExactly(Set.of(1, 2, 3), Set.of(2));
  }

  @Test
  void bulkReadsThatEachHoldALeaseThatTheOtherWantsBothEnd() throws Exception {
    CountDownLatch bothLoading = new CountDownLatch(2);
    BulkLoader<Integer, String> meeting =
        ids -> {
          bothLoading.countDown();
          bothLoading.await();
          return load(ids);
        };
    FreshCache<Integer, String> second = fixture.open(Codec.string()).loadAllWith(meeting);
    // Redis now knows the scripts.
    fixture.open(Codec.string()).loadWith(id -> "v").get(9);
    CompletableFuture<Future<Map<Integer, String>>> other = new CompletableFuture<>();

    try (RedisProxy proxy = new RedisProxy(ClientFixture.REDIS)) {
      // The first read gets the lease of 1 alone, since that of 2 is a stranger's until then.
      String strangers = "L0123456789abcdef" + (System.currentTimeMillis() + 5_900);
      ClientFixture.REDIS.call("SET", fixture.redisKey(2), strangers);
      proxy.onceAfter(
          "EVALSHA",
          () -> {
            ClientFixture.REDIS.call("UNLINK", fixture.redisKey(2));
            other.complete(fixture.readers.submit(() -> second.getAll(List.of(2, 1))));
            await().until(() -> bothLoading.getCount() == 1);
          });
      fixture.withTuning(proxy.uri(), "max-staleness: 10m, load-timeout: 1m");
      FreshCache<Integer, String> first = fixture.open(Codec.string()).loadAllWith(meeting);

      assertThat(first.getAll(List.of(1, 2))).containsOnlyKeys(1, 2);
      assertThat(other.get().get()).containsOnlyKeys(1, 2);
    }
    assertThat(loads).containsExactlyInAnyOrder(Set.of(1), Set.of(2));
  }

  @Test
  void overlappingBulkReadsInEveryOrderLoadEachKeyOnce() throws Exception {
    Random random = new Random(1);
    List<Callable<Integer>> reads = new ArrayList<>();
    for (int client = 0; client < 3; client++) {
      FreshCache<Integer, String> cache = fixture.open(Codec.string()).loadAllWith(this::load);
      for (int read = 0; read < 10; read++) {
        List<Integer> ids = random.ints(1, 200).distinct().limit(50).boxed().toList();
        reads.add(() -> cache.getAll(ids).size());
      }
    }

    for (Future<Integer> size : fixture.readers.invokeAll(reads)) {
      assertThat(size.get()).isEqualTo(50);
    }
    assertThat(loads.stream().flatMap(Set::stream)).doesNotHaveDuplicates();
  }

  @Test
  void moreKeysThanTheLimitAreRefused() {
    FreshCache<Integer, String> cache = fixture.open(Codec.string()).loadAllWith(this::load);

    assertThatThrownBy(() -> cache.getAll(Collections.nCopies(10_001, 1)))
        .hasMessageContaining("the limit is 10000");
  }

  @Test
  void aBulkReadSendsEveryRequestBeforeItHasAnyReply() throws IOException {
    List<Integer> ids = IntStream.rangeClosed(1, 500).boxed().toList();
    try (RedisProxy proxy = new RedisProxy(ClientFixture.REDIS)) {
      fixture.withTuning(proxy.uri(), "max-staleness: 10m");
      FreshCache<Integer, String> cache = fixture.open(Codec.string()).loadAllWith(this::load);
      cache.get(0);
      String prefix = fixture.name + ":" + fixture.fingerprint() + ":";

      proxy.freeze();
      fixture.startReads(1, () -> cache.getAll(ids));

      await()
          .until(
              () ->
                  ids.stream()
                      .allMatch(id -> proxy.droppedRequests().contains(prefix + id + "\r")));
    }
  }

  @Test
  void neitherTheCodecNorTheCallersNextStageRunsOnANetworkThread() throws IOException {
    List<String> threads = new CopyOnWriteArrayList<>();
    Codec<String> noting =
        new Codec<>() {
          @Override
          public byte[] encode(String value) {
            return value.getBytes(UTF_8);
          }

          @Override
          public String decode(byte[] bytes) {
            threads.add(Thread.currentThread().getName());
            return new String(bytes, UTF_8);
          }
        };
    try (RedisProxy proxy = new RedisProxy(ClientFixture.REDIS)) {
      FreshCache<Integer, String> cache =
          fixture
              .withTuning(proxy.uri(), "max-staleness: 10m")
              .open(noting)
              .loadWith(id -> "v" + 1 / id);

      // A miss, a hit and a failure, each held until the next stage is attached.
      for (int id : List.of(1, 1, 0)) {
        CompletableFuture<Void> attached = new CompletableFuture<>();
        proxy.onceAfter("GET", attached::join);
        CompletableFuture<Boolean> next =
            cache
                .getAsync(id)
                .handle((value, failure) -> threads.add(Thread.currentThread().getName()));
        attached.complete(null);
        await().until(next::isDone);
      }
    }

    assertThat(threads).hasSize(5).containsOnly("freshet-async");
  }

  @Test
  void theNextStageMayWaitForAnotherRead() {
    FreshCache<Integer, String> cache = fixture.open(Codec.string()).loadAllWith(this::load);

    List<CompletableFuture<Optional<String>>> nested =
        IntStream.rangeClosed(1, 50)
            .mapToObj(id -> cache.getAsync(id).thenApply(outer -> cache.getAsync(-id).join()))
            .toList();

    assertThat(nested).allMatch(read -> read.join().isPresent());
  }

  /** There is no row 0. */
  private Map<Integer, String> load(Set<Integer> ids) {
    loads.add(ids);
    return ids.stream().filter(id -> id != 0).collect(toMap(id -> id, id -> "v" + id));
  }
}
