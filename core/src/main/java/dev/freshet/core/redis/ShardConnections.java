package dev.freshet.core.redis;

import dev.freshet.core.TimeSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one {@link ShardConnection} to each shard for {@link ShardRouter}. A caller that finds a
 * connection closed starts its replacement (rule 5). Thread-safe.
 */
final class ShardConnections {
  private final Function<Shard, CompletableFuture<ShardConnection>> dial;
  private final Runnable onRedial;
  private final TimeSource time;
  private final ConcurrentMap<Shard, SharedAttempt<ShardConnection>> attempts =
      new ConcurrentHashMap<>();

  ShardConnections(
      Function<Shard, CompletableFuture<ShardConnection>> connectFunction,
      Runnable replacementCallback,
      TimeSource time) {
    this.time = time;
    this.dial = connectFunction;
    this.onRedial = replacementCallback;
  }

  CompletableFuture<ShardConnection> to(Shard shard) {
    SharedAttempt<ShardConnection> last = attempts.get(shard);
    if (last != null && !isSpent(last)) {
      return last.result();
    }
    return attempts
        .compute(
            shard,
            (same, current) -> current == null || isSpent(current) ? dial(shard, current) : current)
        .result();
  }

  void closeAllBut(List<Shard> kept) {
    for (Shard shard : attempts.keySet()) {
      if (!kept.contains(shard)) {
        close(attempts.remove(shard));
      }
    }
  }

  private SharedAttempt<ShardConnection> dial(
      Shard shard, @Nullable SharedAttempt<ShardConnection> previous) {
    if (previous != null) {
      close(previous);
      onRedial.run();
    }
    return new SharedAttempt<>(dial.apply(shard), previous, time);
  }

  private static boolean isSpent(SharedAttempt<ShardConnection> attempt) {
    if (!attempt.outcome().isDone()) {
      return false;
    }
    return attempt.hasFailed() ? attempt.mayBeRepeated() : !attempt.outcome().join().isOpen();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An attempt that failed left nothing to close.
  private static void close(@Nullable SharedAttempt<ShardConnection> attempt) {
    if (attempt != null) {
      attempt.outcome().thenAccept(ShardConnection::close);
    }
  }
}
