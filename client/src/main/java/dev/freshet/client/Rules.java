package dev.freshet.client;

import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.Stored;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.settings.Tuning;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The arithmetic of freshness (rule 7) and of expiry, for one cache. */
final class Rules {
  private static final long UNKNOWN = Long.MIN_VALUE;

  private final Tuning tuning;
  private final long skew;
  private final Time time;

  Rules(Tuning tuning, Time time) {
    this.tuning = tuning;
    this.skew = tuning.clockSkew().toMillis();
    this.time = time;
  }

  /** The need of a plain read that starts now. The clock is cut to milliseconds, so round up. */
  Need withinBound() {
    return new Need(time.now() + 1 - tuning.maxStaleness().toMillis(), time.tick());
  }

  /** The need of a read that must also see a commit, which any machine may have timed. */
  Need after(Instant committedAt) {
    Need bound = withinBound();
    if (committedAt.isBefore(Instant.EPOCH)) {
      return bound;
    }
    if (committedAt.isAfter(Instant.ofEpochMilli(time.now() + skew))) {
      return ownLoad();
    }
    return new Need(
        Math.max(bound.asOf(), committedAt.toEpochMilli() + 1 + skew), bound.startTick());
  }

  /** A need that nothing in Redis meets. */
  Need ownLoad() {
    return new Need(Long.MAX_VALUE, time.tick());
  }

  /**
   * Judges what Redis holds by a mark that was read before it, from the same server (rule 4).
   *
   * @return null unless it meets the need
   */
  @Nullable Answer judge(Stored stored, Mark mark, KeyShape shape, Need need) {
    Entry entry = stored.entry();
    if (entry == null) {
      return null;
    }
    Entry.Header header = entry.header();
    boolean flushed =
        mark.generation() != Mark.NO_GENERATION && mark.generation() != header.generation();
    long now = time.now();
    // A lease keeps its key alive, so Redis's TTL alone does not end an entry.
    if (flushed || header.expiresAt() < now - skew) {
      return null;
    }
    long asOf = onThisClock(header.loadedAt(), now);
    Mark.Coverage coverage = mark.coverage();
    if (coverage != null && coverage.shape().equals(shape)) {
      asOf = Math.max(asOf, onThisClock(coverage.time(), now));
    }
    return asOf >= need.asOf() ? new Answer(entry, asOf, Source.REDIS, 0) : null;
  }

  /** A key that was encoded for other types may have a name that no invalidation uses. */
  static long generationFor(Mark mark, KeyShape shape) {
    Mark.Coverage coverage = mark.coverage();
    return coverage == null || coverage.shape().equals(shape)
        ? mark.generation()
        : Mark.NO_GENERATION;
  }

  /**
   * XFetch: Vattani, Chierichetti and Lowenstein, Optimal Probabilistic Cache Stampede Prevention.
   */
  boolean isDueForRefresh(Entry.Header header) {
    double lead = Math.max(1, header.loadMillis()) * tuning.beta() * -Math.log(1 - time.random());
    return tuning.beta() > 0 && time.now() + lead >= header.expiresAt();
  }

  /** The base TTL plus jitter, so that entries loaded together do not expire together. */
  Duration ttl(boolean absent) {
    Duration base = absent ? tuning.absentTtl() : tuning.ttl();
    return base.plusMillis((long) (base.toMillis() * tuning.jitter() * time.random()));
  }

  /** Another machine's time counts as earlier by the skew; one further ahead proves nothing. */
  private long onThisClock(long foreign, long now) {
    return foreign > now + skew ? UNKNOWN : foreign - skew;
  }
}
