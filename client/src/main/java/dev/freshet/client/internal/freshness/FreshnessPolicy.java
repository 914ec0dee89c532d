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

/**
 * Computes as-of times and expiries for one cache, and decides whether an entry is fresh enough for
 * a read (rule 7). The read path, the near cache, the warmer and the auditor all call it, on any
 * thread. It has no mutable state of its own, and does no I/O.
 *
 * <p>Times are in milliseconds since the epoch. Ticks are nanoseconds of the monotonic clock.
 */
public final class FreshnessPolicy {
  /** The as-of of an entry that must not be served at all. */
  public static final long FLUSHED = Long.MIN_VALUE;

  /** The as-of of something that proves nothing. */
  public static final long UNKNOWN = 0;

  /**
   * A mark with this origin says that the cache's rows differ from one database session to the
   * next, so no stored entry may be served (rule 9).
   */
  private static final String PER_SESSION = CapturedOrigin.PER_SESSION.text();

  /**
   * Early refreshes begin at most this many leads (see {@link #refreshLeadMillis}) before an entry
   * expires. XFetch would refresh any earlier for fewer than 1 in 20,000 reads.
   */
  private static final int MAX_REFRESH_LEADS = 10;

  /** The TTL of an entry with stamps under {@code ttl: none}. */
  private static final Duration DEFAULT_STAMPED_TTL = Duration.ofDays(1);

  private final CacheTuning tuning;
  private final long bound;
  private final long skew;
  private final ModeSwitch modeSwitch;
  private final ReferenceClock reference;
  private final TimeSource time;

  public FreshnessPolicy(
      CacheTuning tuning, ModeSwitch modeSwitch, ReferenceClock reference, TimeSource time) {
    this.reference = reference;
    this.tuning = tuning;
    this.bound = tuning.maxStaleness().toMillis();
    this.skew = tuning.clockSkew().toMillis();
    this.modeSwitch = modeSwitch;
    this.time = time;
  }

  /**
   * Returns the earliest as-of that is within the bound. The clock is truncated to milliseconds, so
   * the result is rounded up.
   */
  public long oldestAsOf(long now) {
    return now + 1 - bound;
  }

  public boolean servesStale() {
    return tuning.whenBehind() == CacheTuning.BehindPolicy.SERVE_STALE
        || modeSwitch.mode() == CacheMode.SERVE_STALE;
  }

  public boolean vouchesWithinBound(Mark.Coverage coverage) {
    return asOf(coverage) >= oldestAsOf(time.now());
  }

  /**
   * Whether another machine's time is further ahead than {@code clock-skew} and the known error of
   * this machine's clock can explain.
   */
  public boolean isFromTheFuture(long remoteTime) {
    return remoteTime - clockCorrection() > time.now() + skew;
  }

  /**
   * Whether a mark's time is within {@code clock-skew} plus one beat of this machine's uncorrected
   * clock, as it is when the pipeline has caught up.
   */
  boolean agreesWithThisClock(long remoteTime) {
    return Math.abs(remoteTime - time.now()) <= skew + DeploymentSettings.BEAT_INTERVAL.toMillis();
  }

  public Optional<String> clockProblem() {
    return reference.problem(skew);
  }

  /**
   * Returns the start time to store for a load that has just ended. The wall clock's reading at the
   * start would make the value look too new if the clock is ahead, or has stepped back during the
   * load. So the result is also limited by the elapsed ticks and by the reference clock.
   */
  public long startOfLoad(long clockAtStart, long startTick) {
    long byTicks = time.now() - time.since(startTick).toMillis() + 1;
    return Math.min(Math.min(clockAtStart, byTicks), reference.latestAt(startTick));
  }

  /** Returns the time up to which a mark vouches for entries. */
  public long asOf(Mark.Coverage coverage) {
    return toLocalAsOf(coverage.time(), time.now());
  }

  /** Returns the requirement of a plain read that starts now. */
  public FreshnessRequirement withinBound() {
    long oldest = oldestAsOf(time.now());
    return new FreshnessRequirement(
        oldest, time.tick(), servesStale() ? FreshnessRequirement.ANY : oldest);
  }

  /**
   * Returns the requirement of a read that starts now and must also reflect a given commit. The
   * commit's time may come from any machine's clock.
   */
  public FreshnessRequirement after(Instant committedAt) {
    long now = time.now();
    if (committedAt.isAfter(Instant.ofEpochMilli(now + skew))) {
      return ownLoad();
    }
    long commit = committedAt.isBefore(Instant.EPOCH) ? 0 : committedAt.toEpochMilli();
    return FreshnessRequirement.strictly(
        Math.max(oldestAsOf(now), asOfIncluding(commit)), time.tick());
  }

  /** Returns the earliest as-of that is sure to include a commit. */
  public long asOfIncluding(long committedAt) {
    return committedAt + 1 + skew;
  }

  /**
   * Returns a requirement that no entry in Redis meets. Only a load that this process begins from
   * now on does.
   */
  public FreshnessRequirement ownLoad() {
    return FreshnessRequirement.strictly(Long.MAX_VALUE, time.tick());
  }

  /**
   * Evaluates what Redis holds against a mark that was read before it, from the same server (rule
   * 4).
   *
   * @return null unless there is an entry that the requirement accepts
   */
  public @Nullable ReadResult evaluate(
      MarkedRead markedRead, KeyShape shape, FreshnessRequirement requirement) {
    CacheEntry entry = markedRead.stored().entry();
    if (entry == null) {
      return null;
    }
    CacheEntry.Header header = entry.header();
    long now = time.now();
    long asOf = entryAsOf(header.generation(), header.loadedAt(), shape, markedRead.mark(), now);
    // A lease extends its key's TTL, so an expired entry may still be in Redis.
    if (asOf == FLUSHED || header.expiresAt() < now - skew) {
      return null;
    }
    ReadResult result = ReadResult.fromRedis(entry, asOf, markedRead.reservation());
    // An unvouched entry may never be invalidated, so not even serve-stale serves it past the
    // bound.
    boolean unvouched = markedRead.mark().isUnvouched(header.generation());
    return (unvouched ? requirement.isMetBy(result) : requirement.accepts(result)) ? result : null;
  }

  /**
   * Evaluates a copy of a hot key. The mark of the copy's shard can show that the copy was flushed,
   * but does not advance the copy's as-of.
   *
   * @return null unless a plain read that starts now would accept the copy
   */
  public @Nullable ReadResult evaluateCopy(MarkedRead markedRead, KeyShape shape) {
    Mark withoutCoverage =
        new Mark(markedRead.mark().generation(), null, false, markedRead.mark().origin());
    ReadResult result =
        evaluate(
            new MarkedRead(markedRead.connection(), withoutCoverage, markedRead.stored(), null),
            shape,
            withinBound());
    return result == null
        ? null
        : new ReadResult(result.entry(), result.asOf(), Source.COPY, 0, null);
  }

  /**
   * Returns the "no such row" result to serve if the Bloom filter on this mark's shard rules a key
   * out.
   *
   * @return null unless the result meets the requirement in full, even under {@code serve-stale}
   */
  public @Nullable ReadResult absentByFilter(
      Mark mark, KeyShape shape, FreshnessRequirement requirement) {
    Mark.Coverage coverage = mark.coverage();
    // The filter holds one name for each row. Under a collation, another spelling may find the same
    // row and yet have a different name.
    if (coverage == null || !coverage.shape().equals(shape) || shape.isCollated()) {
      return null;
    }
    CacheEntry absent =
        CacheEntry.of(new CacheEntry.Header(mark.generation(), coverage.time(), 0, 0), null, 0);
    ReadResult result = new ReadResult(absent, asOf(coverage), Source.FILTER, 0, null);
    return requirement.isMetBy(result) ? result : null;
  }

  /**
   * Returns the as-of of a result from Redis with {@code clock-skew} added back. This is the time
   * to store in a copy, because each reader of the copy subtracts the skew again.
   */
  public long asOfWithoutSkew(ReadResult result) {
    return result.asOf() + skew;
  }

  /**
   * Returns the time up to which an entry is known to reflect every commit, or {@link #FLUSHED}.
   */
  public long entryAsOf(long generation, long loadedAt, KeyShape shape, Mark mark, long now) {
    if (mark.origin().equals(PER_SESSION)) {
      return FLUSHED;
    }
    if (mark.isUnvouched(generation)) {
      return toLocalAsOf(loadedAt, now);
    }
    if (mark.generation() != Mark.NO_GENERATION && mark.generation() != generation) {
      return FLUSHED;
    }
    long asOf = toLocalAsOf(loadedAt, now);
    Mark.Coverage coverage = mark.coverage();
    return coverage != null && coverage.shape().equals(shape)
        ? Math.max(asOf, toLocalAsOf(coverage.time(), now))
        : asOf;
  }

  /**
   * Limits an entry's as-of by that of its stamps (rule 10). Whatever the stamps show, the entry
   * reflects the commits before its load.
   */
  public long limitByStamps(long entryAsOf, long loadedAt, long stampsAsOf) {
    return stampsAsOf == FLUSHED
        ? FLUSHED
        : Math.min(entryAsOf, Math.max(toLocalAsOf(loadedAt, time.now()), stampsAsOf));
  }

  /**
   * Returns the generation to store an entry under. A key that was encoded for another shape than
   * the mark's gets no generation, because its name may be one that no invalidation uses.
   */
  public static long generationFor(Mark mark, KeyShape shape) {
    Mark.Coverage coverage = mark.coverage();
    return coverage == null || coverage.shape().equals(shape)
        ? mark.generation()
        : Mark.NO_GENERATION;
  }

  /**
   * Decides at random whether this read should refresh the entry early. The algorithm is XFetch:
   * Vattani, Chierichetti and Lowenstein, Optimal Probabilistic Cache Stampede Prevention.
   */
  public boolean isDueForRefresh(CacheEntry.Header header) {
    long now = time.now();
    return now >= earliestRefreshTime(header)
        && tuning.beta() > 0
        && now + refreshLeadMillis(header) * -Math.log(1 - time.random()) >= header.expiresAt();
  }

  /** Returns the earliest time at which a read may start an early refresh of the entry. */
  public long earliestRefreshTime(CacheEntry.Header header) {
    return header.expiresAt() - (long) (MAX_REFRESH_LEADS * refreshLeadMillis(header));
  }

  public long expiry(boolean absent) {
    return ttl(absent).map(base -> time.now() + withJitter(base)).orElse(CacheEntry.NEVER);
  }

  /** Returns the expiry of an entry with stamps. It always has one, because stamps expire. */
  public long stampedExpiry(boolean absent) {
    return time.now() + withJitter(ttl(absent).orElse(DEFAULT_STAMPED_TTL));
  }

  /** Returns how long a stamp must last, from when a load takes it, to outlast the load's entry. */
  public Duration stampLifetime() {
    long ttl =
        Math.max(
            tuning.ttl().orElse(DEFAULT_STAMPED_TTL).toMillis(), tuning.absentTtl().toMillis());
    return tuning.loadTimeout().plusMillis((long) (ttl * (1 + tuning.jitter())));
  }

  /**
   * Returns the expiry of an unvouched entry. It counts from the end of the load, and allows for at
   * least a lease's term, so that readers who waited for a slow load still find the entry.
   */
  public long unvouchedExpiry(boolean absent) {
    return Math.min(expiry(absent), time.now() + Math.max(bound, Lease.TERM.toMillis()));
  }

  /**
   * Returns a TTL in milliseconds with random jitter added, so that entries that are loaded
   * together do not expire together.
   */
  public long withJitter(Duration ttl) {
    return ttl.toMillis() + (long) (ttl.toMillis() * tuning.jitter() * time.random());
  }

  /**
   * True if at least half of the entry's TTL remains, so the warmer can skip it. Under {@code ttl:
   * none}, an entry that still has a TTL must be reloaded.
   */
  public boolean hasHalfTtlLeft(CacheEntry entry) {
    return entry.header().expiresAt()
        >= ttl(entry.isAbsent())
            .map(base -> time.now() + base.toMillis() / 2)
            .orElse(CacheEntry.NEVER);
  }

  private Optional<Duration> ttl(boolean absent) {
    return absent ? Optional.of(tuning.absentTtl()) : tuning.ttl();
  }

  private double refreshLeadMillis(CacheEntry.Header header) {
    return Math.max(1, header.loadMillis()) * tuning.beta();
  }

  /**
   * Converts another machine's time to an as-of on this machine, by subtracting the clock
   * correction and {@code clock-skew}. A time that is more than the skew in the future proves
   * nothing, and gives {@link #UNKNOWN}.
   */
  private long toLocalAsOf(long remoteTime, long now) {
    long corrected = remoteTime - clockCorrection();
    return corrected > now + skew ? UNKNOWN : corrected - skew;
  }

  /**
   * Returns how many milliseconds to subtract from every time that comes from Redis, if this
   * machine's clock is behind by more than {@code clock-skew}. The result is a multiple of the
   * skew, so that an as-of does not change with each measurement of the clock.
   */
  private long clockCorrection() {
    long behind = reference.millisBehind();
    long step = Math.max(1, skew);
    return behind <= skew ? 0 : (behind / step + 1) * step;
  }
}
