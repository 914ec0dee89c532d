package dev.freshet.client.internal.origin;

import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.state.CacheState;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.origin.OriginVerifier.OriginVerdict;
import dev.freshet.client.internal.Errand;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.ConnectionOrigin;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Where the connections of one opened cache's readers last led, within one scope (rule 9). That
 * decides which entries those readers may be served.
 */
public final class ReaderOrigin {
  private static final Duration PAUSE_AFTER_FAILED_PROBE = Duration.ofSeconds(1);

  private enum OriginState {
    /** No connection has been seen. One is probed before the first hit. */
    UNSEEN,
    /** The database did not answer that probe. Hits go on, and it is repeated in the background. */
    UNREACHABLE,
    /** The mark contradicts the connections without proof, so they get only their tied entries. */
    SUSPECT,
    /** Nothing speaks against the connections, or they were right until a recent restart. */
    TRUSTED,
    /** They were proved not to lead to the captured tables, so they get no entries. */
    ELSEWHERE
  }

  private final CacheState cache;

  /** Asks a connection for its origin, and loads nothing. Null if the loader has no such means. */
  private final @Nullable Callable<Set<ConnectionOrigin>> probe;

  // Both are written under this object's monitor.
  private volatile long digest = CacheEntry.ANY_ORIGIN;
  private volatile OriginState standing;

  /** The last load, if nothing could be proved of it. */
  private final AtomicReference<@Nullable UnprovenLoad> unproven = new AtomicReference<>();

  private record UnprovenLoad(Set<ConnectionOrigin> seen, long at) {}

  // Both are guarded by this object's monitor.
  private @Nullable CompletableFuture<Boolean> lastProbe;
  private long lastProbeTick;

  private ReaderOrigin(
      CacheState cache, @Nullable Callable<Set<ConnectionOrigin>> probe, OriginState standing) {
    this.cache = cache;
    this.probe = probe;
    this.standing = standing;
  }

  /** For a loader whose connections cannot be seen. */
  static ReaderOrigin trusted(CacheState cache) {
    return new ReaderOrigin(cache, null, OriginState.TRUSTED);
  }

  static ReaderOrigin probedBy(CacheState cache, Callable<Set<ConnectionOrigin>> probe) {
    return new ReaderOrigin(cache, probe, OriginState.UNSEEN);
  }

  /** For readers who probe their connections themselves. */
  static ReaderOrigin ofErrands(CacheState cache) {
    return new ReaderOrigin(cache, null, OriginState.UNSEEN);
  }

  /** Returns {@link CacheEntry#ANY_ORIGIN} until a connection has been seen. */
  long digest() {
    return digest;
  }

  /** Whether reads must pass the cache by, until a load shows that they need not. */
  public boolean isElsewhere() {
    return standing == OriginState.ELSEWHERE;
  }

  /** Judges connections by a mark that was read before they were, and remembers the outcome. */
  public synchronized OriginVerdict note(Set<ConnectionOrigin> seen, Mark mark) {
    OriginVerdict verdict = cache.originVerifier().judge(this, seen, mark);
    digest = ConnectionOrigin.digestOf(seen);
    if (verdict == OriginVerdict.ELSEWHERE) {
      standing = OriginState.ELSEWHERE;
    } else if (standing != OriginState.TRUSTED) {
      Mark.Coverage coverage = mark.coverage();
      boolean current = coverage != null && cache.freshness().vouchesWithinBound(coverage);
      standing = current && contradicts(mark, seen) ? OriginState.SUSPECT : OriginState.TRUSTED;
    }
    unproven.set(verdict == OriginVerdict.UNPROVEN ? new UnprovenLoad(seen, cache.time().now()) : null);
    return verdict;
  }

  /**
   * Whether this read should load whatever Redis holds, because a later mark contradicts the last
   * load. A reader who only had hits would otherwise never be found out. One read is told so.
   */
  public boolean needsProof(Mark mark) {
    UnprovenLoad last = unproven.get();
    Mark.Coverage coverage = mark.coverage();
    return last != null
        && coverage != null
        && !mark.origin().isEmpty()
        && cache.freshness().asOf(coverage) > last.at()
        && unproven.compareAndSet(last, null)
        && contradicts(mark, last.seen());
  }

  /**
   * Whether these readers may be served an entry with this tie, or with {@link CacheEntry#ANY_ORIGIN}.
   */
  public boolean admits(long tie) {
    OriginState now = standing;
    return tie == CacheEntry.ANY_ORIGIN
        ? now == OriginState.TRUSTED || now == OriginState.UNREACHABLE
        : tie == digest && now != OriginState.ELSEWHERE;
  }

  /** Returns the hit, or null if these readers may not be served it. */
  public @Nullable ReadResult admit(@Nullable ReadResult hit) {
    return hit != null && admits(hit.entry().origin()) ? hit : null;
  }

  /** Whether {@link #probeBeforeHit} has anything to do. */
  public boolean isUnseen() {
    OriginState now = standing;
    return now == OriginState.UNSEEN || now == OriginState.UNREACHABLE;
  }

  /** Completes, and never fails, once a hit can be judged. Only the first probe is waited for. */
  public CompletableFuture<Boolean> probeBeforeHit(EncodedKey<?> key, Mark mark) {
    CompletableFuture<Boolean> probed =
        probeAfter(cache.time().tick() - PAUSE_AFTER_FAILED_PROBE.toNanos(), key, mark);
    return standing == OriginState.UNSEEN ? probed : completedFuture(false);
  }

  /**
   * Like {@link #admit}, but looks at a connection before it refuses. Otherwise each process would
   * load a key again after its own start or the database's. Never fails.
   *
   * @param tick a probe that began after it is recent enough
   */
  public CompletableFuture<Optional<ReadResult>> admitAfterProbe(
      ReadResult hit, EncodedKey<?> key, Mark mark, long tick) {
    return admit(hit) != null
        ? completedFuture(Optional.of(hit))
        : probeAfter(tick, key, mark).thenApply(done -> Optional.ofNullable(admit(hit)));
  }

  /** Errands share no probe, since those who waited might hold all of the pool's connections. */
  private synchronized CompletableFuture<Boolean> probeAfter(long tick, EncodedKey<?> key, Mark mark) {
    if (probe == null) {
      return key.given() instanceof Errand errand
          ? errand.probe().thenApply(seen -> noteProbe(seen, mark))
          : completedFuture(false);
    }
    if (lastProbe == null || (lastProbe.isDone() && lastProbeTick - tick < 0)) {
      lastProbeTick = cache.time().tick();
      lastProbe =
          cache
              .loadExecutor()
              .submitUncounted(probe)
              .handle((seen, leftToTheLoad) -> noteProbe(seen == null ? Set.of() : seen, mark));
    }
    return lastProbe;
  }

  /** A probe does not undo what a load has proved. Returns whether it has seen anything. */
  private synchronized boolean noteProbe(Set<ConnectionOrigin> seen, Mark mark) {
    if (seen.isEmpty() && standing == OriginState.UNSEEN) {
      // An errand's probe is not repeated, since its reader would wait for the database each time.
      standing = probe == null ? OriginState.TRUSTED : OriginState.UNREACHABLE;
    } else if (!seen.isEmpty() && standing != OriginState.ELSEWHERE) {
      note(seen, mark);
    }
    return !seen.isEmpty();
  }

  private static boolean contradicts(Mark mark, Set<ConnectionOrigin> seen) {
    return CapturedOrigin.parse(mark.origin())
        .filter(captured -> seen.stream().noneMatch(captured::matches))
        .isPresent();
  }
}
