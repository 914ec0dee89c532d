package dev.freshet.invalidator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A cluster of two shards, of which one refuses to delete. */
class FailingShardIT {
  @AutoClose private static final Sandbox sandbox = new Sandbox();
  private static final List<RedisServer> cluster = sandbox.redisCluster(2);

  @AutoClose
  private final InvalidatorFixture invalidator = InvalidatorFixture.marked(cluster.get(0).uri());

  private final Shard healthy = invalidator.allShards().get(0);
  private final Shard failing = invalidator.allShards().get(1);
  private final EntryName onHealthy = storeOn(healthy);
  private final EntryName onFailing = storeOn(failing);
  private final long markBefore = invalidator.markTime(failing);
  private final long flushesBefore = invalidator.mark(failing).flushes();

  @BeforeEach
  void refuseDeletes() {
    cluster.get(1).call("ACL", "SETUSER", "default", "-unlink");
  }

  @AfterEach
  void allowDeletes() {
    cluster.get(1).call("ACL", "SETUSER", "default", "+unlink");
  }

  @Test
  void itsMarkStandsStillAndItsEntriesBecomeDeadLetters_whileTheOtherShardGoesOn() {
    invalidator.invalidate(0, onFailing, onHealthy);
    long first = invalidator.beat();
    invalidator.consume();

    assertThat(invalidator.isStored(onHealthy)).isFalse();
    assertThat(invalidator.markTime(healthy)).isEqualTo(first);
    assertThat(invalidator.deadLetters).as("before the retries are used up").isEmpty();

    invalidator.stepUntil(() -> !invalidator.deadLetters.isEmpty());
    long second = invalidator.beat();
    invalidator.consume();

    assertThat(invalidator.markTime(healthy)).isEqualTo(second);
    assertThat(invalidator.markTime(failing)).isEqualTo(markBefore);
    assertThat(invalidator.deadLetters)
        .singleElement()
        .satisfies(
            letter -> {
              assertThat(letter.shard()).isEqualTo(failing.toString());
              assertThat(letter.cause()).contains("NOPERM");
              assertThat(letter.entries()).containsExactly(onFailing);
            });
  }

  @Test
  void onceItWorksItIsRewound_andTheOtherShardDeletesNothingTwice() {
    invalidator.invalidate(0, onFailing, onHealthy);
    invalidator.beat();
    invalidator.consume();
    EntryName refilled = storeOn(healthy);
    assertThat(refilled).isEqualTo(onHealthy);

    allowDeletes();
    invalidator.beatUntilMarked();

    assertThat(invalidator.isStored(onFailing)).isFalse();
    assertThat(invalidator.isStored(refilled)).isTrue();
    assertThat(invalidator.mark(failing).flushes()).isEqualTo(flushesBefore);
  }

  @Test
  void moreThan20000RecordsBehindItIsFlushedInstead() {
    long healthyFlushes = invalidator.mark(healthy).flushes();
    invalidator.invalidate(0, onFailing);
    IntStream.range(0, 20_000).forEach(i -> invalidator.invalidate(0));
    invalidator.beat();
    invalidator.consume();

    allowDeletes();
    invalidator.beatUntilMarked();

    assertThat(invalidator.mark(failing).lastFlush()).contains("the mark is too far behind");
    assertThat(invalidator.mark(healthy).flushes()).isEqualTo(healthyFlushes);
  }

  private EntryName storeOn(Shard shard) {
    SlotMap map = invalidator.shards.map().join();
    int id =
        IntStream.iterate(0, i -> i + 1)
            .filter(
                i ->
                    shard.equals(
                        map.shardOf(invalidator.shards.keyOf(invalidator.name("item", i)))))
            .findFirst()
            .orElseThrow();
    return invalidator.store("item", id);
  }
}
