package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.entry.Entry;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.ConnectionOrigin;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Where one opened cache's connections last led (rule 9). That decides which tied entries its
 * readers may be served, and whether they may use the cache at all.
 */
final class LoaderOrigin {
  private final CacheState cache;
  private final Callable<Optional<ConnectionOrigin>> probe;

  private volatile long digest = Entry.ANY_ORIGIN;
  private volatile boolean elsewhere;

  /** The last load, if nothing could be proved of it. */
  private final AtomicReference<@Nullable Unproven> unproven = new AtomicReference<>();

  private record Unproven(ConnectionOrigin seen, long at) {}

  // Both are guarded by this object's monitor.
  private @Nullable CompletableFuture<?> lastProbe;
  private long lastProbeTick;

  /** The probe asks a connection for its origin, and loads nothing. */
  LoaderOrigin(CacheState cache, Callable<Optional<ConnectionOrigin>> probe) {
    this.cache = cache;
    this.probe = probe;
  }

  /** Returns {@link Entry#ANY_ORIGIN} until a connection has been seen. */
  long digest() {
    return digest;
  }

  /**
   * Whether the last load was proved not to have read the captured tables. Reads then pass the
   * cache by, so that they are not served a mixture of two databases, until a load shows otherwise.
   */
  boolean isElsewhere() {
    return elsewhere;
  }

  /** Judges a finished load by a mark that was read before it, and remembers the outcome. */
  OriginJudge.Verdict note(ConnectionOrigin seen, Mark mark) {
    OriginJudge.Verdict verdict = cache.originJudge().judge(this, seen, mark);
    digest = seen.digest();
    elsewhere = verdict == OriginJudge.Verdict.ELSEWHERE;
    unproven.set(
        verdict == OriginJudge.Verdict.UNPROVEN ? new Unproven(seen, cache.time().now()) : null);
    return verdict;
  }

  /**
   * Whether this read should load whatever Redis holds, because a later mark contradicts the last
   * load. A reader who only had hits would otherwise never be found out. One read is told so.
   */
  boolean needsProof(Mark mark) {
    Unproven last = unproven.get();
    Mark.Coverage coverage = mark.coverage();
    if (last == null
        || coverage == null
        || mark.origin().isEmpty()
        || cache.rules().asOf(coverage) <= last.at()
        || !unproven.compareAndSet(last, null)) {
      return false;
    }
    return CapturedOrigin.parse(mark.origin())
        .filter(captured -> !captured.matches(last.seen()))
        .isPresent();
  }

  /** Returns the hit, or null if it is tied to another origin than the one last seen. */
  @Nullable Answer admit(@Nullable Answer hit) {
    long tie = hit == null ? Entry.ANY_ORIGIN : hit.entry().origin();
    return tie == Entry.ANY_ORIGIN || tie == digest ? hit : null;
  }

  /**
   * Like {@link #admit}, but looks at a connection before it refuses. Otherwise each process would
   * load a key again after its own start or the database's. Never fails.
   *
   * @param tick a probe that began after it is recent enough
   */
  CompletableFuture<Optional<Answer>> admitAfterProbe(Answer hit, long tick) {
    return admit(hit) != null
        ? completedFuture(Optional.of(hit))
        : probeAfter(tick).handle((done, leftToTheLoad) -> Optional.ofNullable(admit(hit)));
  }

  private synchronized CompletableFuture<?> probeAfter(long tick) {
    if (lastProbe == null || (lastProbe.isDone() && lastProbeTick - tick < 0)) {
      lastProbeTick = cache.time().tick();
      lastProbe =
          cache
              .loads()
              .submitUncounted(probe)
              .thenAccept(seen -> seen.ifPresent(origin -> digest = origin.digest()));
    }
    return lastProbe;
  }
}
