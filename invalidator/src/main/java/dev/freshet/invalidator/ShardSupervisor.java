package dev.freshet.invalidator;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.Exceptions;
import dev.freshet.core.TimeSource;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.topics.DeadLetter;
import dev.freshet.topics.EntryBatcher;
import io.github.resilience4j.core.IntervalFunction;
import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One shard's state: attached, with its {@link ShardApplier}, or failing. A failing shard is
 * retried with backoff. Once the retries are used up, the entries that it misses become dead
 * letters, and it is still tried every second.
 */
final class ShardSupervisor {
  private static final Logger log = LoggerFactory.getLogger(ShardSupervisor.class);
  private static final Duration PROBE_EVERY = Duration.ofSeconds(1);

  /** More than this become dead letters without waiting for the retries to end. */
  private static final int MOST_MISSED_ENTRIES = 100_000;

  private static final RetryConfig RETRIES =
      RetryConfig.custom()
          .maxAttempts(5)
          .intervalFunction(IntervalFunction.ofExponentialBackoff(Duration.ofMillis(100), 2))
          .build();

  private final Shard shard;
  private final ShardRouter shards;
  private final TimeSource time;
  private final EntryDeleter deleter;
  private final Set<EntryName> missed = new LinkedHashSet<>();
  private final PipelineClockRecorder clock;
  private @Nullable ShardApplier applier;

  /** The last progress that was attached, also once it has failed. */
  private @Nullable ShardApplier previous;

  private @Nullable CompletableFuture<ShardApplier> attempt;
  private @Nullable CompletableFuture<Void> sent;

  /** Lasts until the shard has applied something: one may answer reads and refuse every write. */
  private @Nullable ShardFailure trouble;

  private static final class ShardFailure {
    final Retry.AsyncContext<Void> retries = Retry.of("shard", RETRIES).asyncContext();
    String cause = "";
    boolean exhausted;
    long nextAttemptNanos;
  }

  ShardSupervisor(Shard shard, ShardRouter shards, EntryDeleter deleter) {
    this.deleter = deleter;
    this.shard = shard;
    this.shards = shards;
    this.time = shards.time();
    this.clock = new PipelineClockRecorder(time);
  }

  Optional<ShardApplier> progress() {
    return Optional.ofNullable(applier);
  }

  boolean isHealthy() {
    return applier != null && trouble == null;
  }

  /** Forgets the progress, and starts to read the mark again. */
  void reattach() {
    applier = null;
    attempt = shards.link(shard).thenCompose(ShardApplier::read);
  }

  /** Starts an attempt that is due, or takes the outcome of one that has ended. Never waits. */
  void step() {
    if (attempt != null && attempt.isDone()) {
      awaitAttempt();
    } else if (attempt == null
        && applier == null
        && (trouble == null || time.tick() - trouble.nextAttemptNanos >= 0)) {
      reattach();
    }
  }

  void awaitAttempt() {
    try {
      applier = time.awaited(requireNonNull(attempt)).join();
      if (previous != null) {
        applier.doubtIfBehind(previous);
      }
      previous = applier;
    } catch (CompletionException | CancellationException e) {
      fail(e);
    }
    attempt = null;
  }

  /** Starts to apply a batch, so that all shards work on it at once. */
  void send(List<DecodedRecord> deliveries) {
    sent = applier == null || deliveries.isEmpty() ? null : applier.apply(deliveries, deleter);
  }

  /** Waits for the batch, for no longer than Redis's timeout allows. */
  void settle(List<DecodedRecord> deliveries) {
    try {
      if (sent != null) {
        time.awaited(sent).join();
        clock.record(requireNonNull(applier).link(), deliveries);
        recover();
        return;
      }
    } catch (CompletionException | CancellationException e) {
      fail(e);
    }
    if (missed.size() > MOST_MISSED_ENTRIES) {
      // None were taken, so all of Redis is failing. The rewind needs no dead letters.
      return;
    }
    for (DecodedRecord delivery : deliveries) {
      if (!delivery.repeated()) {
        delivery.targets().get(shard).forEach(target -> missed.add(target.name));
      }
    }
  }

  List<DeadLetter> takeDeadLetters() {
    if (trouble == null || !(trouble.exhausted || missed.size() > MOST_MISSED_ENTRIES)) {
      return List.of();
    }
    String cause = trouble.cause;
    List<DeadLetter> letters =
        EntryBatcher.of(missed).stream()
            .map(entries -> new DeadLetter(Instant.now(), shard.toString(), cause, entries))
            .toList();
    missed.clear();
    return letters;
  }

  /** Removes a mark for slots that no shard has any more. One that stays behind is only litter. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void discardMark() {
    shards.unlink(List.of(shards.markKey(shard)));
  }

  private void recover() {
    if (trouble != null) {
      log.info("The shard {} works again", shard);
    }
    trouble = null;
    missed.clear();
  }

  private void fail(Throwable failure) {
    applier = null;
    if (trouble == null) {
      trouble = new ShardFailure();
      log.warn(
          "The shard {} failed, and its mark stands still: {}",
          shard,
          Exceptions.describe(failure));
    }
    trouble.cause = Exceptions.describe(failure);
    long backoffMillis =
        trouble.exhausted ? -1 : trouble.retries.onError(Exceptions.unwrap(failure));
    trouble.exhausted = backoffMillis < 0;
    Duration pause =
        trouble.exhausted
            ? PROBE_EVERY
            : Duration.ofMillis((long) (backoffMillis * (0.5 + time.random())));
    trouble.nextAttemptNanos = time.tick() + pause.toNanos();
  }
}
