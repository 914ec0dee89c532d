package dev.freshet.client.internal.state;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.concurrent.WorkerPool;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.freshness.ReferenceClock;
import dev.freshet.client.internal.hotkeys.ReadCountReporter;
import dev.freshet.client.internal.redis.CircuitBreakingShards;
import dev.freshet.client.internal.redis.RedisOutageLog;
import dev.freshet.core.TimeSource;
import dev.freshet.core.entry.ChunkStore;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One client's connections to Redis and its background work, which all of the client's caches
 * share.
 */
public final class ClientRedisResources implements AutoCloseable {
  private final DeploymentSettings deployment;
  private final RedisOutageLog outageLog;
  private final CircuitBreakingShards shards;
  private final WorkerPool workers = new WorkerPool("background");
  private final ChunkStore chunks;
  private final ReadCountReporter reporter;
  private final ReferenceClock reference;
  private final ModeAndUsageSync periodicSync;

  public ClientRedisResources(
      DeploymentSettings deployment,
      ShardRouter unguarded,
      RedisOutageLog outageLog,
      TimeSource time) {
    this.deployment = deployment;
    this.outageLog = outageLog;
    this.shards = new CircuitBreakingShards(unguarded, outageLog);
    this.chunks = new ChunkStore(shards, workers);
    this.reporter = new ReadCountReporter(deployment.name(), unguarded, workers, time);
    this.reference = new ReferenceClock(time);
    this.periodicSync = new ModeAndUsageSync(unguarded, reference, workers, time);
  }

  public DeploymentSettings deployment() {
    return deployment;
  }

  public Duration timeout() {
    return deployment.redis().timeout();
  }

  public RedisOutageLog outageLog() {
    return outageLog;
  }

  public CircuitBreakingShards shards() {
    return shards;
  }

  public ChunkStore chunks() {
    return chunks;
  }

  ReadCountReporter reporter() {
    return reporter;
  }

  public ReferenceClock reference() {
    return reference;
  }

  ModeAndUsageSync periodicSync() {
    return periodicSync;
  }

  /**
   * Returns a hit with its whole value, after fetching the chunks if the entry is a manifest. The
   * result is empty if the hit is null or a chunk is missing.
   */
  public CompletableFuture<Optional<ReadResult>> fetchChunks(
      EntryLocation location, @Nullable ReadResult hit) {
    if (hit == null || !hit.entry().isManifest()) {
      return completedFuture(Optional.ofNullable(hit));
    }
    return chunks
        .join(location.chunkKeyPrefix(), hit.entry())
        .exceptionally(reported -> Optional.empty())
        .thenApply(
            whole ->
                whole.map(entry -> ReadResult.fromRedis(entry, hit.asOf(), hit.reservation())));
  }

  @Override
  public void close() {
    reporter.close();
    periodicSync.close();
    shards.close();
    workers.close();
  }
}
