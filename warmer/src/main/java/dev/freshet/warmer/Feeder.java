package dev.freshet.warmer;

import dev.freshet.client.internal.Warmable;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.redis.Replies;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a cache its keys in batches, at the {@link Pace} that the database and Redis bear. */
final class Feeder<K> {
  private static final Logger log = LoggerFactory.getLogger(Warmer.class);
  private static final int MOST_TRIES = 3;
  private static final int MOST_PER_BATCH = 1_000;

  /** Where each key is a load of its own, which takes one of the places that readers need. */
  private static final int MOST_LOADS_AT_ONCE = 4;

  private static final long QUIET_NANOS = Duration.ofMinutes(1).toNanos();

  private final Warmable<K> cache;
  private final Pace pace;
  private final Consumer<WarmingProgress> listener;
  private WarmingProgress progress;
  private long warnedAt = System.nanoTime() - QUIET_NANOS;

  Feeder(Warmable<K> cache, OptionalInt rate, long expected, Consumer<WarmingProgress> listener) {
    this.cache = cache;
    this.pace = new Pace(rate, cache.loadsMany() ? MOST_PER_BATCH : MOST_LOADS_AT_ONCE);
    this.progress = WarmingProgress.begin(expected);
    this.listener = listener;
  }

  WarmingProgress progress() {
    return progress;
  }

  /** Returns the application's keys; one that its type cannot hold counts as failed. */
  List<K> keysOf(KeyShape shape, List<List<String>> parts) {
    List<K> keys = new ArrayList<>(parts.size());
    for (List<String> each : parts) {
      try {
        keys.add(cache.keyOf(shape, each));
      } catch (IllegalArgumentException e) {
        warn("leaves out keys: " + e.getMessage());
        progress = progress.plus(0, 0, 1);
      }
    }
    return keys;
  }

  /** Waits while Redis is full, and throws if it fails otherwise. */
  void feed(List<K> keys, Rest rest) throws InterruptedException {
    for (int from = 0; from < keys.size(); ) {
      int to = Math.min(keys.size(), from + pace.batchSize());
      feedBatch(keys.subList(from, to), rest);
      listener.accept(progress);
      from = to;
    }
  }

  /** A key that always fails must not keep the run from the rest. */
  private void feedBatch(List<K> batch, Rest rest) throws InterruptedException {
    int loaded = 0;
    for (int tries = 1; ; tries++) {
      long began = System.nanoTime();
      Warmable.Outcome outcome = preload(batch, rest);
      loaded = Math.min(batch.size() - outcome.failed(), loaded + outcome.loaded());
      boolean retries =
          outcome.cause().filter(cause -> !(cause instanceof IllegalArgumentException)).isPresent();
      rest.rest(
          retries
              ? pace.afterFailure()
              : pace.after(
                  outcome.loaded(),
                  outcome.loadTime(),
                  Duration.ofNanos(System.nanoTime() - began)));
      if (!retries || tries == MOST_TRIES) {
        outcome.cause().ifPresent(cause -> warn("leaves out keys: " + Causes.describe(cause)));
        progress =
            progress.plus(loaded, batch.size() - loaded - outcome.failed(), outcome.failed());
        return;
      }
    }
  }

  private Warmable.Outcome preload(List<K> batch, Rest rest) throws InterruptedException {
    while (true) {
      try {
        return cache.preload(batch).get();
      } catch (ExecutionException e) {
        if (!Replies.isError(e, "OOM")) {
          throw new CompletionException(e.getCause());
        }
        warn("waits, because Redis is full");
        rest.rest(pace.afterFailure());
      }
    }
  }

  private void warn(String what) {
    if (System.nanoTime() - warnedAt >= QUIET_NANOS) {
      warnedAt = System.nanoTime();
      log.warn("The warmer of cache '{}' {}", cache.settings().name(), what);
    }
  }
}
