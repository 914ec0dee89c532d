package dev.freshet.invalidator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.entry.RefreshQueue;
import dev.freshet.core.evict.DelayedDeleteQueue;
import dev.freshet.core.filter.BloomBlock;
import dev.freshet.core.filter.BloomFilter;
import dev.freshet.core.filter.BloomPosition;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.topics.PipelineMessage;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What an invalidation does besides deleting an entry. */
class EntryDeleterIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final RedisServer redis = sandbox.redis();
  @AutoClose private final InvalidatorFixture invalidator = InvalidatorFixture.marked(redis.uri());

  @Test
  void aBloomFilterNoLongerDeniesAKeyThatChanged() {
    BloomFilter filter = new BloomFilter(invalidator.link(), invalidator.fingerprint("filtered"));
    long generation = invalidator.generation("filtered");
    for (int index = 0; index < BloomPosition.BLOCKS; index++) {
      BloomBlock empty = new BloomBlock(100, 0.01, generation);
      filter.begin(index, empty).join();
      filter.seal(index, empty).join();
    }
    EntryName inserted = invalidator.name("filtered", 1);
    assertThat(filter.isAbsent(inserted, generation).join()).isTrue();

    invalidator.invalidate(0, inserted);
    invalidator.beatUntilMarked();

    assertThat(filter.isAbsent(inserted, generation).join()).isFalse();
    assertThat(filter.isAbsent(invalidator.name("filtered", 2), generation).join()).isTrue();
  }

  @Test
  void onlyChangedKeysThatWereCachedAreOfferedForARefresh() {
    EntryName cached = invalidator.store("refreshed", 1);

    invalidator.invalidate(0, cached, invalidator.name("refreshed", 2));
    invalidator.beatUntilMarked();

    assertThat(invalidator.isStored(cached)).isFalse();
    assertThat(new RefreshQueue(invalidator.shards, cached.fingerprint()).take(10).join())
        .containsExactly(cached);
  }

  @Test
  void aRulesKeyIsDeleted_andAgainAfterTheDelayIfTheRuleHasOne() {
    DelayedDeleteQueue queue = new DelayedDeleteQueue(invalidator.link());
    redis.call("MSET", "once:1", "v", "once:2", "v", "twice:1", "v");
    long before = System.currentTimeMillis();

    invalidator.invalidate(
        0, invalidator.name("evict(once)", 1), invalidator.name("evict(twice)", 1));
    invalidator.beatUntilMarked();
    assertThat(keys("*ce:?")).containsExactly("once:2");

    redis.call("MSET", "once:1", "stale", "twice:1", "stale");
    long delay = Duration.ofHours(1).toMillis();
    assertThat(queue.deleteDue(invalidator.shards, before + delay - 1).join()).isZero();
    queue.deleteDue(invalidator.shards, System.currentTimeMillis() + delay).join();
    assertThat(keys("*ce:?")).containsExactlyInAnyOrder("once:1", "once:2");
  }

  @Test
  void theWorkerMakesSecondDeletesThatAreDue() {
    redis.call("SET", "twice:1", "stale");
    new DelayedDeleteQueue(invalidator.link()).add(List.of("twice:1".getBytes(UTF_8)), 1).join();

    withWorker(() -> awaitNoKeys("twice:*"));
  }

  @Test
  void afterAFlushTheWorkerScansOnlyForRulesThatAskForIt() {
    withWorker(
        () -> {
          // The first generation is scanned for too, and that scan must not find the keys below.
          InvalidatorFixture.eventually().until(() -> !keys("*::scanned").isEmpty());
          redis.call("MSET", "scanned:1", "v", "scanned:2", "v", "once:1", "v");

          List<Fingerprint> rules =
              List.of(
                  invalidator.fingerprint("evict(once)"),
                  invalidator.fingerprint("evict(scanned)"));
          invalidator.publish(0, new PipelineMessage.Flush(rules, "truncated"));
          invalidator.consume();

          awaitNoKeys("scanned:*");
        });

    assertThat(keys("once:*")).containsExactly("once:1");
  }

  private void withWorker(Runnable test) {
    EvictRuleWorker worker = new EvictRuleWorker(invalidator.deployment, invalidator.shards);
    worker.startAsync().awaitRunning();
    try {
      test.run();
    } finally {
      worker.stopAsync().awaitTerminated();
    }
  }

  private void awaitNoKeys(String glob) {
    InvalidatorFixture.eventually().untilAsserted(() -> assertThat(keys(glob)).isEmpty());
  }

  private List<String> keys(String glob) {
    return redis.call("KEYS", glob).lines().toList();
  }
}
