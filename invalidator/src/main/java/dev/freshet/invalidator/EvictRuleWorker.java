package dev.freshet.invalidator;

import dev.freshet.core.Exceptions;
import dev.freshet.core.LogThrottle;
import dev.freshet.core.evict.DelayedDeleteQueue;
import dev.freshet.core.evict.EvictFlushScan;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.EvictRule;
import dev.freshet.topics.PipelineRole;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The role that does the background work of {@code evict} rules: the delayed second deletes, and
 * the scans that delete a rule's keys after a flush. It runs on a thread of its own, and no mark
 * waits for this work.
 */
public final class EvictRuleWorker extends PipelineRole {
  private static final Logger log = LoggerFactory.getLogger(EvictRuleWorker.class);
  private static final Duration BUSY_PAUSE = Duration.ofMillis(5);

  private final List<EvictRule> scanOnFlushRules;
  private final ShardRouter shards;
  private final Map<ShardConnection, List<EvictFlushScan>> scans = new ConcurrentHashMap<>();

  /**
   * Each shard's latest step, kept apart so that an unresponsive shard does not delay the others.
   */
  private final Map<Shard, CompletableFuture<Boolean>> steps = new HashMap<>();

  private final LogThrottle warnings = LogThrottle.everyMinute();

  /** Connects to nothing until it is started. */
  public EvictRuleWorker(DeploymentSettings deployment, ShardRouter shards) {
    this.scanOnFlushRules = deployment.rules().stream().filter(EvictRule::scanOnFlush).toList();
    this.shards = shards;
  }

  @Override
  protected String serviceName() {
    return "evictor";
  }

  @Override
  protected void runOnce() {
    while (isRunning()) {
      List<Shard> all = shards.map().join().shards();
      steps.keySet().retainAll(all);
      scans.keySet().removeIf(connection -> !connection.isOpen());
      boolean busy = false;
      for (Shard shard : all) {
        CompletableFuture<Boolean> last = steps.get(shard);
        if (last == null || last.isDone()) {
          busy |= last != null && last.join();
          steps.put(
              shard,
              shards
                  .connectionTo(shard)
                  .thenCompose(this::step)
                  .exceptionally(failure -> logFailure(shard, failure)));
        }
      }
      markWorking();
      sleepUnlessStopped(busy ? BUSY_PAUSE : DeploymentSettings.BEAT_INTERVAL);
    }
  }

  /** Sends the due second deletes, and advances each scan. True if there may be more to do. */
  private CompletableFuture<Boolean> step(ShardConnection connection) {
    return scans
        .computeIfAbsent(
            connection,
            same ->
                scanOnFlushRules.stream()
                    .map(rule -> new EvictFlushScan(connection, rule))
                    .toList())
        .stream()
        .map(EvictFlushScan::step)
        .reduce(
            new DelayedDeleteQueue(connection)
                .deleteDue(shards, System.currentTimeMillis())
                .thenApply(count -> count > 0),
            (all, next) -> all.thenCombine(next, Boolean::logicalOr));
  }

  private boolean logFailure(Shard shard, Throwable failure) {
    if (warnings.tryAcquire()) {
      log.warn(
          "The second deletes or scans of `evict` rules failed on {}, and will be retried: {}",
          shard,
          Exceptions.describe(failure));
    }
    return false;
  }
}
