package dev.freshet.invalidator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.FlushHistory;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.topics.PipelineMessage;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Rule 8: what makes the invalidator flush a shard, and what must not. */
class FlushIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final RedisServer redis = sandbox.redis();
  @AutoClose private final InvalidatorFixture invalidator = InvalidatorFixture.marked(redis.uri());
  private final long itemGeneration = invalidator.generation("item");
  private final long albumGeneration = invalidator.generation("album");

  @Test
  void aFlushRecordGivesOnlyItsCachesANewGeneration() {
    Fingerprint item = invalidator.fingerprint("item");

    invalidator.publish(1, new PipelineMessage.Flush(List.of(item), "item was truncated"));
    invalidator.consume();

    assertThat(invalidator.generation("item")).isNotIn(itemGeneration, Mark.NO_GENERATION);
    assertThat(invalidator.generation("album")).isEqualTo(albumGeneration);
    assertThat(invalidator.mark().flushesOf(item).map(FlushHistory::cause))
        .contains("item was truncated");
  }

  @Test
  void aGapInSequenceStampsFlushesOnce() {
    long flushes = invalidator.mark().flushes();

    invalidator.loseRecord(1);
    invalidator.beatUntilMarked();
    invalidator.beatUntilMarked();

    assertEveryCacheWasFlushed("records are missing from Kafka");
    assertThat(invalidator.mark().flushes()).isEqualTo(flushes + 1);
  }

  @Test
  void aCdcConsumerThatResumesFromItsCheckpointCausesNoFlush() {
    invalidator.startNewRun(/* fromCheckpoint= */ true);
    invalidator.beatUntilMarked();

    assertThat(invalidator.generation("item")).isEqualTo(itemGeneration);
  }

  @Test
  void aCdcConsumerThatHasLostItsCheckpointCausesAFlush() {
    invalidator.startNewRun(/* fromCheckpoint= */ false);
    invalidator.beatUntilMarked();

    assertEveryCacheWasFlushed("records are missing from Kafka");
  }

  @Test
  void anUnreadableRecordFlushes() {
    invalidator.log.append(0, "not a record".getBytes(UTF_8));
    invalidator.beatUntilMarked();

    assertEveryCacheWasFlushed("a record in Kafka cannot be read");
  }

  @Test
  void recordsThatExpireUnreadFlush() {
    invalidator.invalidate(0, invalidator.name("item", 1));
    invalidator.log.expire(0);
    invalidator.beatUntilMarked();

    assertEveryCacheWasFlushed("Kafka no longer has the records after the mark");
  }

  @Test
  void aShardThatLosesItsMarkStartsANewGeneration() {
    redis.call("DEL", new String(invalidator.link().markKey(), UTF_8));
    invalidator.beatUntilMarked();

    assertEveryCacheWasFlushed("lost its mark");
  }

  @Test
  void aMarkThatGoesBackOnAnOpenConnectionFlushes() {
    String mark = new String(invalidator.link().markKey(), UTF_8);
    redis.call("COPY", mark, mark, "DB", "1");
    invalidator.beatUntilMarked();

    redis.call("SWAPDB", "0", "1");
    invalidator.beatUntilMarked();

    assertEveryCacheWasFlushed("the shard's data was replaced");
  }

  @Test
  void aBacklogThatTakesLongerThanMaxLagIsSkippedWithAFlush() {
    invalidator.eachStepTakes(Duration.ofSeconds(1));
    EntryName last = publishBacklogOfTwentyPolls();

    invalidator.beatUntilMarked();

    assertEveryCacheWasFlushed("further behind than max-lag");
    assertThat(invalidator.isStored(last)).as("its invalidation was skipped").isTrue();
  }

  @Test
  void aBacklogThatTakesLessThanMaxLagIsApplied() {
    invalidator.eachStepTakes(Duration.ofMillis(100));
    EntryName last = publishBacklogOfTwentyPolls();

    invalidator.beatUntilMarked();

    assertThat(invalidator.generation("item")).isEqualTo(itemGeneration);
    assertThat(invalidator.isStored(last)).isFalse();
  }

  /** Returns a stored entry that only the backlog's last record invalidates. */
  private EntryName publishBacklogOfTwentyPolls() {
    EntryName other = invalidator.name("item", 1);
    IntStream.range(1, 2_000).forEach(i -> invalidator.invalidate(0, other));
    EntryName last = invalidator.store("item", 2);
    invalidator.invalidate(0, last);
    return last;
  }

  private void assertEveryCacheWasFlushed(String cause) {
    assertThat(invalidator.generation("item")).isNotIn(itemGeneration, Mark.NO_GENERATION);
    assertThat(invalidator.generation("album")).isNotIn(albumGeneration, Mark.NO_GENERATION);
    assertThat(invalidator.mark().lastFlush().orElseThrow()).contains(cause);
  }
}
