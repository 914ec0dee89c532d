package dev.freshet.warmer.internal;

import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.Exceptions;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.ops.WarmingRunStatus;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.warmer.Warmer;
import dev.freshet.warmer.WarmingException;
import dev.freshet.warmer.WarmingProgress;
import dev.freshet.warmer.internal.job.BatchPause;
import dev.freshet.warmer.internal.job.CacheMarkSummary;
import dev.freshet.warmer.internal.job.ExclusiveJob;
import dev.freshet.warmer.internal.job.JobLock;
import dev.freshet.warmer.internal.job.JobState;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import dev.freshet.warmer.internal.job.SafeFailureText;
import dev.freshet.warmer.internal.keys.KeySource;
import dev.freshet.warmer.internal.keys.WarmSettingsSection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads all the keys of a {@link KeySource} into a cache, in paced batches.
 *
 * <p>A {@code JobRunner} calls {@link #run} on one of the warmer's threads, and {@link Warmer#warm}
 * calls {@link #runNow} on its caller's thread. Entries are filled through the client, under leases
 * like any other fill (rule 1).
 */
public final class WarmJob<K> implements ExclusiveJob {
  private static final Logger log = LoggerFactory.getLogger(WarmJob.class);
  private static final Duration START_TIMEOUT = Duration.ofSeconds(15);

  private static final Duration PROGRESS_INTERVAL = Duration.ofMillis(500);

  private final WarmableCache<K> cache;
  private final Fingerprint fingerprint;
  private final Fingerprint listedAs;
  private final WarmSettingsSection warmSection;
  private final KeySource<K> source;
  private final WarmingSchedule schedule;
  private volatile long progressPublishedAt;

  public WarmJob(WarmableCache<K> cache, WarmSettingsSection warmSection, KeySource<K> source) {
    this.cache = cache;
    this.fingerprint = cache.settings().fingerprint();
    this.listedAs = cache.settings().listedAs();
    this.warmSection = warmSection;
    this.source = source;
    this.schedule = new WarmingSchedule(warmSection, System.currentTimeMillis());
  }

  @Override
  public String id() {
    return "warm:" + fingerprint;
  }

  @Override
  public Optional<String> generationsDigest() {
    return CacheMarkSummary.of(cache.shards(), listedAs)
        .filter(listed -> source.isReady())
        .map(CacheMarkSummary::digest);
  }

  @Override
  public boolean isScheduled(long lastStart, long now) {
    return schedule.isDue(lastStart, now);
  }

  @Override
  public boolean needsRerun(JobState last, String generations) {
    return warmSection.afterFlush() && !last.generations().equals(generations);
  }

  @Override
  public void run(JobLock jobLock) throws SQLException, InterruptedException {
    log.info(
        "{} cache '{}'",
        jobLock.state().cursor().isEmpty() ? "Warming" : "Resuming the warming of",
        fingerprint.cache());
    log.info("Warmed cache '{}': {}", fingerprint.cache(), warm(jobLock, progress -> {}));
  }

  /**
   * Waits until every mark lists the cache and no other run holds the lock, and then warms the
   * cache from the beginning.
   */
  public WarmingProgress runNow(Consumer<WarmingProgress> listener) throws InterruptedException {
    source.requireUsable();
    try {
      awaitGenerations();
      try (JobLock jobLock = awaitLock()) {
        jobLock.saveState(JobState.NONE.restart(awaitGenerations(), System.currentTimeMillis()));
        WarmingProgress progress = warm(jobLock, listener);
        jobLock.finish();
        return progress;
      }
    } catch (SQLException | CompletionException | WarmingException e) {
      throw new WarmingException(
          "The " + this + " failed: " + SafeFailureText.describe(e), Exceptions.unwrap(e));
    }
  }

  @Override
  public String toString() {
    return "warming of cache '" + fingerprint.cache() + "'";
  }

  private WarmingProgress warm(JobLock jobLock, Consumer<WarmingProgress> listener)
      throws SQLException, InterruptedException {
    KeyShape shape = CacheMarkSummary.require(cache.shards(), listedAs).shape();
    PacedBatchLoader<K> batchLoader =
        new PacedBatchLoader<>(
            cache,
            warmSection.rate(),
            source.estimate(shape),
            listener.andThen(progress -> publishProgress(progress, false)));
    source.forEachPage(
        shape,
        jobLock.state().cursor(),
        batchLoader,
        (keys, cursor) -> {
          batchLoader.load(keys, jobLock);
          jobLock.saveState(jobLock.state().withCursor(cursor));
        });
    publishProgress(batchLoader.progress(), true);
    return batchLoader.progress();
  }

  /**
   * Writes the progress to Redis, only for display. A failed write is ignored: if Redis is down,
   * the next batch fails too.
   */
  private void publishProgress(WarmingProgress progress, boolean finished) {
    long now = System.currentTimeMillis();
    if (finished || Math.abs(now - progressPublishedAt) >= PROGRESS_INTERVAL.toMillis()) {
      progressPublishedAt = now;
      new WarmingRunStatus(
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
    long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
    Optional<String> generations = generationsDigest();
    if (generations.isEmpty()) {
      log.warn(
          "The {} waits up to {} s for a mark that lists the cache, and for the keys to warm",
          this,
          START_TIMEOUT.toSeconds());
    }
    for (;
        generations.isEmpty() && System.nanoTime() - deadline < 0;
        generations = generationsDigest()) {
      BatchPause.sleep(DeploymentSettings.BEAT_INTERVAL);
    }
    return generations.orElseThrow(
        () ->
            new WarmingException(
                CacheMarkSummary.of(cache.shards(), listedAs).isPresent()
                    ? "the hotkey-detector has not yet ranked any key of cache '"
                        + fingerprint.cache()
                        + "'"
                    : "no mark lists the cache, so entries would not last. Start `freshet run`,"
                        + " with the same definition of the cache.",
                null));
  }

  private JobLock awaitLock() throws InterruptedException {
    Optional<JobLock> jobLock = JobLock.tryAcquire(cache.shards(), this);
    if (jobLock.isEmpty()) {
      log.warn("Waiting for another process's {}", this);
    }
    for (; jobLock.isEmpty(); jobLock = JobLock.tryAcquire(cache.shards(), this)) {
      BatchPause.sleep(DeploymentSettings.BEAT_INTERVAL);
    }
    return jobLock.get();
  }
}
