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

/** Does for {@code evict} rules what no mark waits for: second deletes, and scans after a flush. */
public final class EvictRuleWorker extends PipelineRole {
  private static final Logger log = LoggerFactory.getLogger(EvictRuleWorker.class);
  private static final Duration WHEN_BUSY = Duration.ofMillis(5);

  private final List<EvictRule> scanned;
  private final ShardRouter shards;
  private final Map<ShardConnection, List<EvictFlushScan>> scans = new ConcurrentHashMap<>();

  /** One step for each shard, so that a shard which does not answer holds no other back. */
  private final Map<Shard, CompletableFuture<Boolean>> steps = new HashMap<>();

  private final LogThrottle warnings = LogThrottle.everyMinute();

  /** Connects to nothing until it is started. */
  public EvictRuleWorker(DeploymentSettings deployment, ShardRouter shards) {
    this.scanned = deployment.rules().stream().filter(EvictRule::scanOnFlush).toList();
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
      scans.keySet().removeIf(link -> !link.isOpen());
      boolean busy = false;
      for (Shard shard : all) {
        CompletableFuture<Boolean> last = steps.get(shard);
        if (last == null || last.isDone()) {
          busy |= last != null && last.join();
          steps.put(
              shard,
              shards
                  .link(shard)
                  .thenCompose(this::step)
                  .exceptionally(failure -> report(shard, failure)));
        }
      }
      working();
      rest(busy ? WHEN_BUSY : DeploymentSettings.BEAT);
    }
  }

  /** Returns whether there may be more to do. */
  private CompletableFuture<Boolean> step(ShardConnection link) {
    return scans
        .computeIfAbsent(
            link, same -> scanned.stream().map(rule -> new EvictFlushScan(link, rule)).toList())
        .stream()
        .map(EvictFlushScan::step)
        .reduce(
            new DelayedDeleteQueue(link)
                .deleteDue(shards, System.currentTimeMillis())
                .thenApply(count -> count > 0),
            (all, next) -> all.thenCombine(next, Boolean::logicalOr));
  }

  private boolean report(Shard shard, Throwable failure) {
    if (warnings.allows()) {
      log.warn(
          "Second deletes and scans on {} are tried again: {}",
          shard,
          Exceptions.describe(failure));
    }
    return false;
  }
}
