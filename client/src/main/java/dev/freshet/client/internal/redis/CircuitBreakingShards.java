package dev.freshet.client.internal.redis;

import dev.freshet.core.entry.ChunkStore;
import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.core.IntervalFunction;
import io.lettuce.core.SetArgs;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The shards, each behind a circuit breaker. Once half of a server's last ten requests went
 * unanswered, requests fail at once, and a few are let through now and then to find its recovery.
 */
public final class CircuitBreakingShards implements ChunkStore.Keyspace, AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(CircuitBreakingShards.class);

  private static final CircuitBreakerConfig BREAKER =
      CircuitBreakerConfig.custom()
          .slidingWindowSize(10)
          .minimumNumberOfCalls(5)
          .failureRateThreshold(50)
          // A connection that was merely reset fails all its requests together: come back soon.
          .waitIntervalFunctionInOpenState(
              IntervalFunction.ofExponentialBackoff(
                  Duration.ofMillis(100), 2, Duration.ofSeconds(2)))
          .permittedNumberOfCallsInHalfOpenState(2)
          // An error that comes as a reply has kept nobody waiting.
          .recordException(failure -> !RedisErrors.isError(failure))
          .writableStackTraceEnabled(false)
          .build();

  private final ShardRouter shards;
  private final RedisOutageLog outageLog;
  private final CircuitBreakerConfig config;
  private final ConcurrentMap<ServerBreaker, CircuitBreaker> breakers = new ConcurrentHashMap<>();
  private final AtomicBoolean toldOfNoTracking = new AtomicBoolean();

  /** Unlike a shard, it stays the same when its slots change. */
  private record ServerBreaker(String host, int port) {}

  public CircuitBreakingShards(ShardRouter shards, RedisOutageLog outageLog) {
    this.shards = shards;
    // By the wall clock, a step back would keep a breaker open.
    InstantSource ticks = () -> Instant.EPOCH.plusNanos(shards.time().tick());
    this.config = CircuitBreakerConfig.from(BREAKER).clock(ticks.withZone(ZoneOffset.UTC)).build();
    this.outageLog = outageLog;
  }

  /** Makes a request of the shard that holds a key, and reports a failure. */
  public <T extends @Nullable Object> CompletableFuture<T> ask(
      byte[] key, Function<ShardConnection, CompletableFuture<T>> request) {
    return guarded(key, shard -> shards.link(shard).thenCompose(request));
  }

  /** Like {@link #ask}, on the link that tracks what it reads if the server allows that. */
  public <T> CompletableFuture<T> askTracking(
      byte[] key, Function<ShardConnection, CompletableFuture<T>> request) {
    return guarded(
        key, shard -> shards.trackingLink(shard).thenCompose(link -> request.apply(noting(link))));
  }

  /** False once a server has refused to track. */
  public boolean mayTrack() {
    return !toldOfNoTracking.get();
  }

  /** For what must be tried whatever the breakers say. */
  public ShardRouter unguarded() {
    return shards;
  }

  @Override
  public CompletableFuture<byte @Nullable []> get(byte[] key) {
    return ask(key, link -> link.get(key));
  }

  @Override
  public CompletableFuture<?> set(byte[] key, byte[] value, Duration ttl) {
    return ask(key, link -> link.call(redis -> redis.set(key, value, SetArgs.Builder.px(ttl))));
  }

  @Override
  public void close() {
    shards.close();
  }

  private <T extends @Nullable Object> CompletableFuture<T> guarded(
      byte[] key, Function<Shard, CompletableFuture<T>> request) {
    return shards
        .shardOf(key)
        .thenCompose(shard -> breakerOf(shard).executeCompletionStage(() -> request.apply(shard)))
        .whenComplete(
            (reply, failure) -> {
              if (failure != null) {
                outageLog.report(failure);
              }
            });
  }

  private CircuitBreaker breakerOf(Shard shard) {
    ServerBreaker server = new ServerBreaker(shard.host(), shard.port());
    CircuitBreaker known = breakers.get(server);
    return known != null
        ? known
        : breakers.computeIfAbsent(server, same -> CircuitBreaker.of(shard.toString(), config));
  }

  private ShardConnection noting(ShardConnection link) {
    if (link.tracking() == null && !toldOfNoTracking.get() && !toldOfNoTracking.getAndSet(true)) {
      log.warn(
          "Redis does not allow CLIENT TRACKING over RESP3, so reads go on without a near cache");
    }
    return link;
  }
}
