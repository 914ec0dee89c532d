package dev.freshet.client;

import dev.freshet.core.Time;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.ops.Mode;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Tuning;
import dev.freshet.core.sql.CapturedOrigin;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The arithmetic of freshness (rule 7) and of expiry, for one cache. */
final class Rules {
  /** Stands for the as-of of an entry that must not be served at all. */
  static final long FLUSHED = Long.MIN_VALUE;

  private static final long UNKNOWN = 0;

  /** Under a mark with this origin, whatever was stored is one session's own (rule 9). */
  private static final String PER_SESSION = CapturedOrigin.PER_SESSION.text();

  /** XFetch refreshes this many leads ahead of the expiry for fewer than 1 in 20,000 reads. */
  private static final int LONGEST_LEAD = 10;

  private final Tuning tuning;
  private final long bound;
  private final long skew;
  private final Switch position;
  private final ReferenceClock reference;
  private final Time time;

  Rules(Tuning tuning, Switch position, ReferenceClock reference, Time time) {
    this.reference = reference;
    this.tuning = tuning;
    this.bound = tuning.maxStaleness().toMillis();
    this.skew = tuning.clockSkew().toMillis();
    this.position = position;
    this.time = time;
  }

  /** The earliest as-of within the bound. The clock is cut to milliseconds, so round up. */
  long oldest(long now) {
    return now + 1 - bound;
  }

  boolean servesStale() {
    return tuning.whenBehind() == Tuning.WhenBehind.SERVE_STALE
        || position.mode() == Mode.SERVE_STALE;
  }

  boolean vouchesWithinBound(Mark.Coverage coverage) {
    return asOf(coverage) >= oldest(time.now());
  }

  /** Whether another machine's time is further ahead than any clock that is known explains. */
  boolean isFromTheFuture(long foreign) {
    return foreign - correction() > time.now() + skew;
  }

  /** Whether a time is as recent as that of a pipeline that has caught up, by this clock alone. */
  boolean agreesWithThisClock(long foreign) {
    return Math.abs(foreign - time.now()) <= skew + Deployment.BEAT.toMillis();
  }

  Optional<String> clockProblem() {
    return reference.problem(skew);
  }

  /**
   * Returns the time to store for the start of a load that has just ended. If this machine's clock
   * is ahead, or has stepped back meanwhile, what it showed would make the value look newer.
   */
  long startOfLoad(long shown, long startTick) {
    long byTicks = time.now() - time.since(startTick).toMillis() + 1;
    return Math.min(Math.min(shown, byTicks), reference.latestAt(startTick));
  }

  /** Returns the time up to which a mark vouches for entries. */
  long asOf(Mark.Coverage coverage) {
    return onThisClock(coverage.time(), time.now());
  }

  /** The need of a plain read that starts now. */
  Need withinBound() {
    long oldest = oldest(time.now());
    return new Need(oldest, time.tick(), servesStale() ? Need.ANY : oldest);
  }

  /** The need of a read that must also see a commit, which any machine may have timed. */
  Need after(Instant committedAt) {
    long now = time.now();
    if (committedAt.isAfter(Instant.ofEpochMilli(now + skew))) {
      return ownLoad();
    }
    long commit = committedAt.isBefore(Instant.EPOCH) ? 0 : committedAt.toEpochMilli();
    return Need.strictly(Math.max(oldest(now), reflecting(commit)), time.tick());
  }

  /** The earliest as-of that is sure to take in a commit. */
  long reflecting(long committedAt) {
    return committedAt + 1 + skew;
  }

  /** A need that nothing in Redis meets. */
  Need ownLoad() {
    return Need.strictly(Long.MAX_VALUE, time.tick());
  }

  /**
   * Judges what Redis holds by a mark that was read before it, from the same server (rule 4).
   *
   * @return null unless the need accepts it
   */
  @Nullable Answer judge(Sighting sighting, KeyShape shape, Need need) {
    Entry entry = sighting.stored().entry();
    if (entry == null) {
      return null;
    }
    Entry.Header header = entry.header();
    long now = time.now();
    long asOf = asOf(header.generation(), header.loadedAt(), shape, sighting.mark(), now);
    // A lease keeps its key alive, so Redis's TTL alone does not end an entry.
    if (asOf == FLUSHED || header.expiresAt() < now - skew) {
      return null;
    }
    Answer answer = Answer.fromRedis(entry, asOf, sighting.reservation());
    // Nothing will ever correct an unvouched entry, so not even serve-stale lets it pass the bound.
    boolean unvouched = sighting.mark().isUnvouched(header.generation());
    return (unvouched ? need.isMetBy(answer) : need.accepts(answer)) ? answer : null;
  }

  /**
   * Judges a hot key's copy. Its shard's mark can tell that it was flushed, and no more.
   *
   * @return null unless a plain read that starts now would accept it
   */
  @Nullable Answer judgeCopy(Sighting sighting, KeyShape shape) {
    Mark silent = new Mark(sighting.mark().generation(), null, false, sighting.mark().origin());
    Answer answer =
        judge(new Sighting(sighting.link(), silent, sighting.stored(), null), shape, withinBound());
    return answer == null ? null : new Answer(answer.entry(), answer.asOf(), Source.COPY, 0, null);
  }

  /**
   * Returns what a denial by the filter would be, on the shard that this mark was read from.
   *
   * @return null unless it meets the need, even where a stale entry would do
   */
  @Nullable Answer denial(Mark mark, KeyShape shape, Need need) {
    Mark.Coverage coverage = mark.coverage();
    // A filter has one name for a row, and a spelling that finds it may have another.
    if (coverage == null || !coverage.shape().equals(shape) || shape.isCollated()) {
      return null;
    }
    Entry absent = Entry.of(new Entry.Header(mark.generation(), coverage.time(), 0, 0), null, 0);
    Answer answer = new Answer(absent, asOf(coverage), Source.FILTER, 0, null);
    return need.isMetBy(answer) ? answer : null;
  }

  /** Returns the as-of of an answer from Redis without the skew, which each reader takes off. */
  long asTold(Answer answer) {
    return answer.asOf() + skew;
  }

  /**
   * Returns the time up to which an entry is known to reflect every commit, or {@link #FLUSHED}.
   */
  long asOf(long generation, long loadedAt, KeyShape shape, Mark mark, long now) {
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
    long now = time.now();
    return now >= refreshesFrom(header)
        && tuning.beta() > 0
        && now + lead(header) * -Math.log(1 - time.random()) >= header.expiresAt();
  }

  /** Returns when reads of an entry begin to draw for its refresh. */
  long refreshesFrom(Entry.Header header) {
    return header.expiresAt() - (long) (LONGEST_LEAD * lead(header));
  }

  long expiry(boolean absent) {
    return ttl(absent).map(base -> time.now() + withJitter(base)).orElse(Entry.NEVER);
  }

  /**
   * Returns the expiry of an unvouched entry. It counts from the load's end and is at least a
   * lease's term, so that readers who waited for a slow load still find the entry.
   */
  long unvouchedExpiry(boolean absent) {
    return Math.min(expiry(absent), time.now() + Math.max(bound, Lease.TERM.toMillis()));
  }

  /** In milliseconds. Entries that are loaded together must not expire together. */
  long withJitter(Duration ttl) {
    return ttl.toMillis() + (long) (ttl.toMillis() * tuning.jitter() * time.random());
  }

  /** Whether warming would gain little. One that has a TTL where none is wanted has not. */
  boolean hasHalfItsLifeLeft(Entry entry) {
    return entry.header().expiresAt()
        >= ttl(entry.isAbsent()).map(base -> time.now() + base.toMillis() / 2).orElse(Entry.NEVER);
  }

  private Optional<Duration> ttl(boolean absent) {
    return absent ? Optional.of(tuning.absentTtl()) : tuning.ttl();
  }

  private double lead(Entry.Header header) {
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
