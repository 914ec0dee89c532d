package dev.freshet.invalidator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.EntryName;
import dev.freshet.sandbox.RedisProxy;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.topics.PipelineMessage;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Rule 3: a mark never moves past an invalidation that its shard has not applied. */
class MarkAdvanceIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final RedisServer redis = sandbox.redis();
  @AutoClose private final InvalidatorFixture invalidator = InvalidatorFixture.marked(redis.uri());

  @Test
  void anInvalidationDeletesOnlyItsEntry_andOnlyABeatMovesTheMark() {
    EntryName changed = invalidator.store("item", 1);
    List<EntryName> others = List.of(invalidator.store("item", 2), invalidator.store("album", 1));
    long before = invalidator.markTime();

    invalidator.invalidate(0, changed);
    invalidator.consume();

    assertThat(invalidator.isStored(changed)).isFalse();
    assertThat(others).allMatch(invalidator::isStored);
    assertThat(invalidator.markTime()).isEqualTo(before);

    long beat = invalidator.beat();
    invalidator.consume();

    assertThat(invalidator.markTime()).isEqualTo(beat);
  }

  @Test
  void theMarkHasTheTimeOfTheSlowestPartition() {
    long before = invalidator.markTime();
    PipelineMessage.Beat first = invalidator.nextBeat();
    PipelineMessage.Beat second = invalidator.nextBeat();

    invalidator.publish(0, first);
    invalidator.publish(0, second);
    invalidator.consume();
    assertThat(invalidator.markTime()).isEqualTo(before);

    invalidator.publish(1, first);
    invalidator.consume();
    assertThat(invalidator.markTime()).isEqualTo(first.time());

    invalidator.publish(1, second);
    invalidator.consume();
    assertThat(invalidator.markTime()).isEqualTo(second.time());
  }

  @Test
  void aCacheThatBeatsLeaveOutIsNoLongerVouchedFor() {
    PipelineMessage.Beat beat = invalidator.nextBeat(List.of(invalidator.deployment.cache("item")));

    invalidator.publish(0, beat);
    invalidator.publish(1, beat);
    invalidator.consume();

    assertThat(invalidator.mark().of(invalidator.fingerprint("item")).coverage().time())
        .isEqualTo(beat.time());
    assertThat(invalidator.mark().of(invalidator.fingerprint("album")).coverage()).isNull();
  }

  @Test
  void theMarkWaitsForARefusedDelete_whichIsAppliedLaterWithoutAFlush() {
    EntryName changed = invalidator.store("item", 1);
    long before = invalidator.markTime();
    long generation = invalidator.generation("item");
    redis.call("ACL", "SETUSER", "default", "-unlink");

    invalidator.invalidate(0, changed);
    long beat = invalidator.beat();
    invalidator.consume();

    assertThat(invalidator.isStored(changed)).isTrue();
    assertThat(invalidator.markTime()).isEqualTo(before);

    redis.call("ACL", "SETUSER", "default", "+unlink");
    invalidator.stepUntil(() -> invalidator.markTime() == beat);

    assertThat(invalidator.isStored(changed)).isFalse();
    assertThat(invalidator.generation("item")).isEqualTo(generation);
  }

  @Test
  void aNewInvalidatorResumesFromTheMark() {
    invalidator.invalidate(0, invalidator.name("item", 1));
    invalidator.beatUntilMarked();
    EntryName refilled = invalidator.store("item", 1);
    EntryName changed = invalidator.store("item", 2);
    long generation = invalidator.generation("item");
    invalidator.invalidate(0, changed);

    invalidator.restart();
    invalidator.beatUntilMarked();

    assertThat(invalidator.isStored(changed)).isFalse();
    assertThat(invalidator.isStored(refilled)).isTrue();
    assertThat(invalidator.generation("item")).isEqualTo(generation);
  }

  @Test
  void aShardThatRestartsFromAnOldDumpHasItsDeletesAppliedAgain() {
    EntryName changed = invalidator.store("item", 1);
    long generation = invalidator.generation("item");
    redis.call("SAVE");
    invalidator.invalidate(0, changed);
    invalidator.beatUntilMarked();

    redis.process().kill();
    redis.start();
    assertThat(redis.call("EXISTS", invalidator.deployment.name() + ":" + changed)).isEqualTo("1");
    InvalidatorFixture.eventually().ignoreExceptions().until(() -> invalidator.isStored(changed));
    invalidator.beatUntilMarked();

    assertThat(invalidator.isStored(changed)).isFalse();
    assertThat(invalidator.generation("item")).isEqualTo(generation);
  }

  @Test
  void behindAProxyThatMayHideShardsEntriesAreDeletedButTheMarkHasNoTime() throws IOException {
    try (RedisProxy proxy = new RedisProxy(redis)) {
      proxy.refuse("CLUSTER", "ERR unknown command 'CLUSTER'");
      try (InvalidatorFixture proxied = InvalidatorFixture.unmarked(proxy.uri())) {
        EntryName changed = proxied.store("item", 1);
        proxied.consume();

        proxied.invalidate(0, changed);
        proxied.beat();
        proxied.consume();

        assertThat(proxied.isStored(changed)).isFalse();
        assertThat(proxied.mark().withholdsTime()).isTrue();
      }
    }
  }
}
