package dev.freshet.core.redis;

import dev.freshet.core.Time;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One {@link Link} to each shard, which a caller that finds it dead replaces. */
final class Links {
  private final Function<Shard, CompletableFuture<Link>> dial;
  private final Runnable onRedial;
  private final Time time;
  private final ConcurrentMap<Shard, Attempt<Link>> attempts = new ConcurrentHashMap<>();

  Links(Function<Shard, CompletableFuture<Link>> dial, Runnable onRedial, Time time) {
    this.time = time;
    this.dial = dial;
    this.onRedial = onRedial;
  }

  CompletableFuture<Link> to(Shard shard) {
    Attempt<Link> last = attempts.get(shard);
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

  private Attempt<Link> dial(Shard shard, @Nullable Attempt<Link> spent) {
    if (spent != null) {
      close(spent);
      onRedial.run();
    }
    return new Attempt<>(dial.apply(shard), spent, time);
  }

  private static boolean isSpent(Attempt<Link> attempt) {
    if (!attempt.outcome().isDone()) {
      return false;
    }
    return attempt.hasFailed() ? attempt.mayBeRepeated() : !attempt.outcome().join().isOpen();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An attempt that failed left nothing to close.
  private static void close(@Nullable Attempt<Link> attempt) {
    if (attempt != null) {
      attempt.outcome().thenAccept(Link::close);
    }
  }
}
