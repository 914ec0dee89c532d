package dev.freshet.warmer.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.core.TextDigest;
import dev.freshet.core.entry.OrphanEntrySweeper;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.ShardMark;
import dev.freshet.core.redis.KeyScanner;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.warmer.internal.job.CacheMarkSummary;
import dev.freshet.warmer.internal.job.ExclusiveJob;
import dev.freshet.warmer.internal.job.JobLock;
import dev.freshet.warmer.internal.job.JobState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes orphans: entries without a TTL whose generation or cache definition is gone. The job runs
 * on {@link OrphanSweepScheduler}'s thread after a flush of a cache with {@code ttl: none}, and
 * daily if there is or has been such a cache.
 */
final class OrphanSweepJob implements ExclusiveJob {
  private static final Logger log = LoggerFactory.getLogger(OrphanSweepJob.class);
  private static final Duration SWEEP_INTERVAL = Duration.ofDays(1);
  private static final int KEYS_PER_STEP = 200;
  private static final Duration STEP_PAUSE = Duration.ofMillis(20);

  private final String prefix;
  private final ShardRouter shards;
  private final List<Fingerprint> cachesWithoutTtl;

  OrphanSweepJob(DeploymentSettings deployment, ShardRouter shards) {
    this.prefix = deployment.name() + ":";
    this.shards = shards;
    this.cachesWithoutTtl =
        deployment.caches().values().stream()
            .filter(cache -> cache.tuning().ttl().isEmpty())
            .map(CacheSettings::fingerprint)
            .sorted(Comparator.comparing(Fingerprint::text))
            .toList();
  }

  @Override
  public String id() {
    return "sweep";
  }

  @Override
  public Optional<String> generationsDigest() {
    StringBuilder all = new StringBuilder();
    for (Fingerprint cache : cachesWithoutTtl) {
      all.append(cache)
          .append(CacheMarkSummary.of(shards, cache).map(CacheMarkSummary::digest).orElse(""));
    }
    return Optional.of(TextDigest.of(all.toString()));
  }

  @Override
  public boolean isScheduled(long lastStart, long now) {
    return (!cachesWithoutTtl.isEmpty() || lastStart != 0)
        && now - lastStart >= SWEEP_INTERVAL.toMillis();
  }

  @Override
  public boolean needsRerun(JobState last, String generations) {
    return !last.equals(JobState.NONE) && !last.generations().equals(generations);
  }

  @Override
  public void run(JobLock jobLock) throws InterruptedException {
    long deleted = 0;
    for (Shard shard : shards.map().join().shards()) {
      deleted += sweep(shards.connectionTo(shard).join(), jobLock);
    }
    log.info("Swept {} old entries without a TTL", deleted);
  }

  @Override
  public String toString() {
    return "sweep";
  }

  private long sweep(ShardConnection connection, JobLock jobLock) throws InterruptedException {

    long deleted = 0;
    for (KeyScanner scan = new KeyScanner(connection, prefix + "[^:]*:*:*", KEYS_PER_STEP);
        scan.hasNext();
        jobLock.pause(STEP_PAUSE)) {
      List<byte[]> keys = scan.next();
      deleted += keys.isEmpty() ? 0 : sweep(connection, keys);
    }
    return deleted;
  }

  /**
   * Reads the mark again for each page of keys. An older mark would make the entries of a newer
   * generation look like orphans.
   */
  private long sweep(ShardConnection connection, List<byte[]> keys) {
    ShardMark mark = ShardMark.read(connection).join();
    List<CompletableFuture<Boolean>> deleted = new ArrayList<>();
    for (byte[] key : keys) {
      EntryName name = new EntryName(new String(key, UTF_8).substring(prefix.length()));
      deleted.add(OrphanEntrySweeper.sweep(connection, key, mark.of(name.fingerprint())));
    }
    return deleted.stream().filter(CompletableFuture::join).count();
  }
}
