package dev.freshet.client.internal.origin;

import dev.freshet.client.internal.freshness.FreshnessPolicy;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.origin.OriginVerifier.OriginVerdict;
import dev.freshet.core.TimeSource;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.ConnectionOrigin;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Where the connections of one opened cache's readers last led, within one scope (rule 9). That
 * decides which entries those readers may be served.
 */
public final class ReaderOrigin {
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

  private final OriginVerifier verifier;
  private final FreshnessPolicy freshness;
  private final TimeSource time;

  // Both are written under this object's monitor.
  private volatile long digest = CacheEntry.ANY_ORIGIN;
  private volatile OriginState state;

  /** The last load, if nothing could be proved of it. */
  private final AtomicReference<@Nullable UnprovenLoad> unproven = new AtomicReference<>();

  private record UnprovenLoad(Set<ConnectionOrigin> seen, long at) {}

  /**
   * Starts with no connection seen.
   *
   * @param trusted true for a loader whose connections can never be seen
   */
  public ReaderOrigin(
      OriginVerifier verifier, FreshnessPolicy freshness, TimeSource time, boolean trusted) {
    this.verifier = verifier;
    this.freshness = freshness;
    this.time = time;
    this.state = trusted ? OriginState.TRUSTED : OriginState.UNSEEN;
  }

  /** Returns {@link CacheEntry#ANY_ORIGIN} until a connection has been seen. */
  long digest() {
    return digest;
  }

  /** Whether reads must pass the cache by, until a load shows that they need not. */
  public boolean isElsewhere() {
    return state == OriginState.ELSEWHERE;
  }

  /** Judges connections by a mark that was read before they were, and remembers the outcome. */
  public synchronized OriginVerdict note(Set<ConnectionOrigin> seen, Mark mark) {
    OriginVerdict verdict = verifier.judge(this, seen, mark);
    digest = ConnectionOrigin.digestOf(seen);
    if (verdict == OriginVerdict.ELSEWHERE) {
      state = OriginState.ELSEWHERE;
    } else if (state != OriginState.TRUSTED) {
      Mark.Coverage coverage = mark.coverage();
      boolean current = coverage != null && freshness.vouchesWithinBound(coverage);
      state = current && contradicts(mark, seen) ? OriginState.SUSPECT : OriginState.TRUSTED;
    }
    unproven.set(verdict == OriginVerdict.UNPROVEN ? new UnprovenLoad(seen, time.now()) : null);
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
        && freshness.asOf(coverage) > last.at()
        && unproven.compareAndSet(last, null)
        && contradicts(mark, last.seen());
  }

  /**
   * Whether these readers may be served an entry with this tie, or with {@link
   * CacheEntry#ANY_ORIGIN}.
   */
  public boolean admits(long tie) {
    OriginState now = state;
    return tie == CacheEntry.ANY_ORIGIN
        ? now == OriginState.TRUSTED || now == OriginState.UNREACHABLE
        : tie == digest && now != OriginState.ELSEWHERE;
  }

  /** Returns the hit, or null if these readers may not be served it. */
  public @Nullable ReadResult admit(@Nullable ReadResult hit) {
    return hit != null && admits(hit.entry().origin()) ? hit : null;
  }

  /** Whether the first hit must wait for a probe of a connection. */
  public boolean needsFirstProbe() {
    return state == OriginState.UNSEEN;
  }

  /** Whether no probe has been answered yet, so that a hit should start one. */
  public boolean isUnseen() {
    OriginState now = state;
    return now == OriginState.UNSEEN || now == OriginState.UNREACHABLE;
  }

  /**
   * Remembers what a probe saw, unless a load has proved the connections wrong.
   *
   * @param seen empty if the probe failed
   * @param repeatIfFailed whether later hits should try a failed first probe again
   */
  public synchronized void noteProbe(
      Set<ConnectionOrigin> seen, Mark mark, boolean repeatIfFailed) {
    if (seen.isEmpty() && state == OriginState.UNSEEN) {
      state = repeatIfFailed ? OriginState.UNREACHABLE : OriginState.TRUSTED;
    } else if (!seen.isEmpty() && state != OriginState.ELSEWHERE) {
      note(seen, mark);
    }
  }

  private static boolean contradicts(Mark mark, Set<ConnectionOrigin> seen) {
    return CapturedOrigin.parse(mark.origin())
        .filter(captured -> seen.stream().noneMatch(captured::matches))
        .isPresent();
  }
}
