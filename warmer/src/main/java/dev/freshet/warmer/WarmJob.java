package dev.freshet.warmer;

import dev.freshet.client.internal.Warmable;
import dev.freshet.core.Failures;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.ops.WarmingRun;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Fingerprint;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Loads all of a source's keys into a cache. */
final class WarmJob<K> implements Job {
  private static final Logger log = LoggerFactory.getLogger(Warmer.class);
  private static final Duration PATIENCE = Duration.ofSeconds(15);

  private static final Duration ANNOUNCE_EVERY = Duration.ofMillis(500);

  private final Warmable<K> cache;
  private final Fingerprint fingerprint;
  private final Warming warming;
  private final KeySource<K> source;
  private final Timetable timetable;
  private volatile long announcedAt;

  WarmJob(Warmable<K> cache, Warming warming, KeySource<K> source) {
    this.cache = cache;
    this.fingerprint = cache.settings().fingerprint();
    this.warming = warming;
    this.source = source;
    this.timetable = new Timetable(warming, System.currentTimeMillis());
  }

  @Override
  public String id() {
    return "warm:" + fingerprint;
  }

  @Override
  public Optional<String> generations() {
    return Survey.of(cache.shards(), fingerprint)
        .filter(listed -> source.isReady())
        .map(Survey::digest);
  }

  @Override
  public boolean isScheduled(long lastStart, long now) {
    return timetable.isDue(lastStart, now);
  }

  @Override
  public boolean isUndone(Ledger last, String generations) {
    return warming.afterFlush() && !last.generations().equals(generations);
  }

  @Override
  public void run(Shift shift) throws SQLException, InterruptedException {
    log.info(
        "{} cache '{}'",
        shift.ledger().cursor().isEmpty() ? "Warming" : "Going on to warm",
        fingerprint.cache());
    log.info("Warmed cache '{}': {}", fingerprint.cache(), warm(shift, progress -> {}));
  }

  /** Waits for a mark, and for any other run, and then runs from the beginning. */
  WarmingProgress runNow(Consumer<WarmingProgress> listener) throws InterruptedException {
    source.requireUsable();
    try {
      awaitGenerations();
      try (Shift shift = awaitShift()) {
        shift.record(Ledger.NONE.restart(awaitGenerations(), System.currentTimeMillis()));
        WarmingProgress progress = warm(shift, listener);
        shift.finish();
        return progress;
      }
    } catch (SQLException | CompletionException | WarmingException e) {
      throw new WarmingException(
          "The " + this + " failed: " + Causes.describe(e), Failures.unwrap(e));
    }
  }

  @Override
  public String toString() {
    return "warming of cache '" + fingerprint.cache() + "'";
  }

  private WarmingProgress warm(Shift shift, Consumer<WarmingProgress> listener)
      throws SQLException, InterruptedException {
    KeyShape shape = Survey.require(cache.shards(), fingerprint).shape();
    Feeder<K> feeder =
        new Feeder<>(
            cache,
            warming.rate(),
            source.estimate(shape),
            listener.andThen(progress -> announce(progress, false)));
    source.forEachPage(
        shape,
        shift.ledger().cursor(),
        feeder,
        (keys, cursor) -> {
          feeder.feed(keys, shift);
          shift.record(shift.ledger().at(cursor));
        });
    announce(feeder.progress(), true);
    return feeder.progress();
  }

  /** It is for the dashboard alone, so a failure is left to the next batch to meet. */
  private void announce(WarmingProgress progress, boolean finished) {
    long now = System.currentTimeMillis();
    if (finished || Math.abs(now - announcedAt) >= ANNOUNCE_EVERY.toMillis()) {
      announcedAt = now;
      new WarmingRun(
              now,
              finished,
              progress.expected(),
              progress.loaded(),
              progress.skipped(),
              progress.failed())
          .write(cache.shards(), fingerprint.cache())
          .exceptionally(failure -> null)
          .join();
    }
  }

  private String awaitGenerations() throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    Optional<String> generations = generations();
    if (generations.isEmpty()) {
      log.warn("The {} waits up to {} s for a mark, and for its keys", this, PATIENCE.toSeconds());
    }
    for (; generations.isEmpty() && System.nanoTime() - deadline < 0; generations = generations()) {
      Rest.take(Deployment.BEAT);
    }
    return generations.orElseThrow(
        () ->
            new WarmingException(
                Survey.of(cache.shards(), fingerprint).isPresent()
                    ? "the hotkey-detector has not yet ranked any key of cache '"
                        + fingerprint.cache()
                        + "'"
                    : "no mark lists the cache, so entries would not last. Start `freshet run`,"
                        + " with this definition of it.",
                null));
  }

  private Shift awaitShift() throws InterruptedException {
    Optional<Shift> shift = Shift.take(cache.shards(), this);
    if (shift.isEmpty()) {
      log.warn("Waiting for another process's {}", this);
    }
    for (; shift.isEmpty(); shift = Shift.take(cache.shards(), this)) {
      Rest.take(Deployment.BEAT);
    }
    return shift.get();
  }
}
