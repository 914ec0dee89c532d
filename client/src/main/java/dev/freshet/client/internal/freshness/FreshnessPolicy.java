package dev.freshet.client.internal.freshness;

import dev.freshet.client.Source;
import dev.freshet.client.internal.mode.ModeSwitch;
import dev.freshet.core.TimeSource;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.ops.CacheMode;
import dev.freshet.core.settings.CacheTuning;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.sql.CapturedOrigin;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The arithmetic of freshness (rule 7) and of expiry, for one cache. */
public final class FreshnessPolicy {
  /** Stands for the as-of of an entry that must not be served at all. */
  public static final long FLUSHED = Long.MIN_VALUE;

  private static final long UNKNOWN = 0;

  /** Under a mark with this origin, whatever was stored is one session's own (rule 9). */
  private static final String PER_SESSION = CapturedOrigin.PER_SESSION.text();

  /** XFetch refreshes this many leads ahead of the expiry for fewer than 1 in 20,000 reads. */
  private static final int LONGEST_LEAD = 10;

  private final CacheTuning tuning;
  private final long bound;
  private final long skew;
  private final ModeSwitch position;
  private final ReferenceClock reference;
  private final TimeSource time;

  public FreshnessPolicy(
      CacheTuning tuning, ModeSwitch position, ReferenceClock reference, TimeSource time) {
    this.reference = reference;
    this.tuning = tuning;
    this.bound = tuning.maxStaleness().toMillis();
    this.skew = tuning.clockSkew().toMillis();
    this.position = position;
    this.time = time;
  }

  /** The earliest as-of within the bound. The clock is cut to milliseconds, so round up. */
  public long oldest(long now) {
    return now + 1 - bound;
  }

  public boolean servesStale() {
    return tuning.whenBehind() == CacheTuning.BehindPolicy.SERVE_STALE
        || position.mode() == CacheMode.SERVE_STALE;
  }

  public boolean vouchesWithinBound(Mark.Coverage coverage) {
    return asOf(coverage) >= oldest(time.now());
  }

  /** Whether another machine's time is further ahead than any clock that is known explains. */
  public boolean isFromTheFuture(long foreign) {
    return foreign - correction() > time.now() + skew;
  }

  /** Whether a time is as recent as that of a pipeline that has caught up, by this clock alone. */
  boolean agreesWithThisClock(long foreign) {
    return Math.abs(foreign - time.now()) <= skew + DeploymentSettings.BEAT.toMillis();
  }

  public Optional<String> clockProblem() {
    return reference.problem(skew);
  }

  /**
   * Returns the time to store for the start of a load that has just ended. If this machine's clock
   * is ahead, or has stepped back meanwhile, what it showed would make the value look newer.
   */
  public long startOfLoad(long shown, long startTick) {
    long byTicks = time.now() - time.since(startTick).toMillis() + 1;
    return Math.min(Math.min(shown, byTicks), reference.latestAt(startTick));
  }

  /** Returns the time up to which a mark vouches for entries. */
  public long asOf(Mark.Coverage coverage) {
    return onThisClock(coverage.time(), time.now());
  }

  /** The need of a plain read that starts now. */
  public FreshnessRequirement withinBound() {
    long oldest = oldest(time.now());
    return new FreshnessRequirement(
        oldest, time.tick(), servesStale() ? FreshnessRequirement.ANY : oldest);
  }

  /** The need of a read that must also see a commit, which any machine may have timed. */
  public FreshnessRequirement after(Instant committedAt) {
    long now = time.now();
    if (committedAt.isAfter(Instant.ofEpochMilli(now + skew))) {
      return ownLoad();
    }
    long commit = committedAt.isBefore(Instant.EPOCH) ? 0 : committedAt.toEpochMilli();
    return FreshnessRequirement.strictly(Math.max(oldest(now), reflecting(commit)), time.tick());
  }

  /** The earliest as-of that is sure to take in a commit. */
  public long reflecting(long committedAt) {
    return committedAt + 1 + skew;
  }

  /** A need that nothing in Redis meets. */
  public FreshnessRequirement ownLoad() {
    return FreshnessRequirement.strictly(Long.MAX_VALUE, time.tick());
  }

  /**
   * Judges what Redis holds by a mark that was read before it, from the same server (rule 4).
   *
   * @return null unless the need accepts it
   */
  public @Nullable ReadResult judge(
      MarkedRead markedRead, KeyShape shape, FreshnessRequirement requirement) {
    CacheEntry entry = markedRead.stored().entry();
    if (entry == null) {
      return null;
    }
    CacheEntry.Header header = entry.header();
    long now = time.now();
    long asOf = asOf(header.generation(), header.loadedAt(), shape, markedRead.mark(), now);
    // A lease keeps its key alive, so Redis's TTL alone does not end an entry.
    if (asOf == FLUSHED || header.expiresAt() < now - skew) {
      return null;
    }
    ReadResult answer = ReadResult.fromRedis(entry, asOf, markedRead.reservation());
    // Nothing will ever correct an unvouched entry, so not even serve-stale lets it pass the bound.
    boolean unvouched = markedRead.mark().isUnvouched(header.generation());
    return (unvouched ? requirement.isMetBy(answer) : requirement.accepts(answer)) ? answer : null;
  }

  /**
   * Judges a hot key's copy. Its shard's mark can tell that it was flushed, and no more.
   *
   * @return null unless a plain read that starts now would accept it
   */
  public @Nullable ReadResult judgeCopy(MarkedRead markedRead, KeyShape shape) {
    Mark silent = new Mark(markedRead.mark().generation(), null, false, markedRead.mark().origin());
    ReadResult answer =
        judge(
            new MarkedRead(markedRead.link(), silent, markedRead.stored(), null),
            shape,
            withinBound());
    return answer == null
        ? null
        : new ReadResult(answer.entry(), answer.asOf(), Source.COPY, 0, null);
  }

  /**
   * Returns what a denial by the filter would be, on the shard that this mark was read from.
   *
   * @return null unless it meets the need, even where a stale entry would do
   */
  public @Nullable ReadResult denial(Mark mark, KeyShape shape, FreshnessRequirement requirement) {
    Mark.Coverage coverage = mark.coverage();
    // A filter has one name for a row, and a spelling that finds it may have another.
    if (coverage == null || !coverage.shape().equals(shape) || shape.isCollated()) {
      return null;
    }
    CacheEntry absent =
        CacheEntry.of(new CacheEntry.Header(mark.generation(), coverage.time(), 0, 0), null, 0);
    ReadResult answer = new ReadResult(absent, asOf(coverage), Source.FILTER, 0, null);
    return requirement.isMetBy(answer) ? answer : null;
  }

  /** Returns the as-of of an answer from Redis without the skew, which each reader takes off. */
  public long asTold(ReadResult answer) {
    return answer.asOf() + skew;
  }

  /**
   * Returns the time up to which an entry is known to reflect every commit, or {@link #FLUSHED}.
   */
  public long asOf(long generation, long loadedAt, KeyShape shape, Mark mark, long now) {
    if (mark.origin().equals(PER_SESSION)) {
      return FLUSHED;
    }
    if (mark.isUnvouched(generation)) {
      return onThisClock(loadedAt, now);
    }
    if (mark.generation() != Mark.NO_GENERATION && mark.generation() != generation) {
      return FLUSHED;
    }
    long asOf = onThisClock(loadedAt, now);
    Mark.Coverage coverage = mark.coverage();
    return coverage != null && coverage.shape().equals(shape)
        ? Math.max(asOf, onThisClock(coverage.time(), now))
        : asOf;
  }

  /** A key that was encoded for other types may have a name that no invalidation uses. */
  public static long generationFor(Mark mark, KeyShape shape) {
    Mark.Coverage coverage = mark.coverage();
    return coverage == null || coverage.shape().equals(shape)
        ? mark.generation()
        : Mark.NO_GENERATION;
  }

  /**
   * XFetch: Vattani, Chierichetti and Lowenstein, Optimal Probabilistic Cache Stampede Prevention.
   */
  public boolean isDueForRefresh(CacheEntry.Header header) {
    long now = time.now();
    return now >= refreshesFrom(header)
        && tuning.beta() > 0
        && now + lead(header) * -Math.log(1 - time.random()) >= header.expiresAt();
  }

  /** Returns when reads of an entry begin to draw for its refresh. */
  public long refreshesFrom(CacheEntry.Header header) {
    return header.expiresAt() - (long) (LONGEST_LEAD * lead(header));
  }

  public long expiry(boolean absent) {
    return ttl(absent).map(base -> time.now() + withJitter(base)).orElse(CacheEntry.NEVER);
  }

  /**
   * Returns the expiry of an unvouched entry. It counts from the load's end and is at least a
   * lease's term, so that readers who waited for a slow load still find the entry.
   */
  public long unvouchedExpiry(boolean absent) {
    return Math.min(expiry(absent), time.now() + Math.max(bound, Lease.TERM.toMillis()));
  }

  /** In milliseconds. Entries that are loaded together must not expire together. */
  public long withJitter(Duration ttl) {
    return ttl.toMillis() + (long) (ttl.toMillis() * tuning.jitter() * time.random());
  }

  /** Whether warming would gain little. One that has a TTL where none is wanted has not. */
  public boolean hasHalfItsLifeLeft(CacheEntry entry) {
    return entry.header().expiresAt()
        >= ttl(entry.isAbsent())
            .map(base -> time.now() + base.toMillis() / 2)
            .orElse(CacheEntry.NEVER);
  }

  private Optional<Duration> ttl(boolean absent) {
    return absent ? Optional.of(tuning.absentTtl()) : tuning.ttl();
  }

  private double lead(CacheEntry.Header header) {
    return Math.max(1, header.loadMillis()) * tuning.beta();
  }

  /** Another machine's time counts as earlier by the skew; one further ahead proves nothing. */
  private long onThisClock(long foreign, long now) {
    long corrected = foreign - correction();
    return corrected > now + skew ? UNKNOWN : corrected - skew;
  }

  /**
   * Returns how much earlier all times from Redis count, because this machine's clock is behind by
   * more than the skew. It is a whole number of skews, so that an as-of does not waver with each
   * measurement.
   */
  private long correction() {
    long behind = reference.behind();
    long step = Math.max(1, skew);
    return behind <= skew ? 0 : (behind / step + 1) * step;
  }
}
