package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.Time;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/** One cache's counts. Meters read them, so no code of a registry's runs in a read. */
final class Tally {
  private static final long WINDOW_MILLIS = 10_000;

  /** Why a loaded value was not stored. */
  enum Refusal {
    INVALIDATED,
    FULL,
    UNAVAILABLE
  }

  /** How many loads ended one way, and how long they ran. */
  record Timing(LongAdder count, LongAdder nanos) {
    Timing() {
      this(new LongAdder(), new LongAdder());
    }

    void add(Duration took) {
      nanos.add(took.toNanos());
      count.increment();
    }
  }

  /** The greatest ages that were served in one stretch of time, and in the one before. */
  private record Ages(long window, long greatest, long greatestBefore) {
    Ages with(long now, long age) {
      long current = now / WINDOW_MILLIS;
      // A thread may arrive late, with a time from the window before.
      if (current == window || current == window - 1) {
        return age > greatest ? new Ages(window, age, greatestBefore) : this;
      }
      return new Ages(current, age, current == window + 1 ? greatest : 0);
    }
  }

  final Map<Source, LongAdder> reads = counters(Source.class);
  final LongAdder staleReads = new LongAdder();
  final Timing loads = new Timing();
  final Timing failedLoads = new Timing();
  final LongAdder rejectedLoads = new LongAdder();
  final LongAdder foreignLoads = new LongAdder();
  final Map<Refusal, LongAdder> refusedFills = counters(Refusal.class);
  final LongAdder failedRefreshes = new LongAdder();
  final LongAdder shadowMatches = new LongAdder();
  final LongAdder shadowMismatches = new LongAdder();

  private final Time time;
  private final AtomicReference<Ages> ages = new AtomicReference<>(new Ages(0, 0, 0));

  /** This is a large part of a near hit, so it is done only once someone looks. */
  private volatile boolean notesAges;

  Tally(Time time) {
    this.time = time;
  }

  void noteAges() {
    notesAges = true;
  }

  void served(Source source, long asOf, boolean stale, long now) {

    requireNonNull(reads.get(source)).increment();
    if (stale) {
      staleReads.increment();
    }
    if (!notesAges) {
      return;
    }
    long age = now - asOf;
    Ages known = requireNonNull(ages.get());
    if (age > known.greatest() || now / WINDOW_MILLIS != known.window()) {
      ages.updateAndGet(latest -> latest.with(now, age));
    }
  }

  void refused(Refusal reason) {
    requireNonNull(refusedFills.get(reason)).increment();
  }

  /** Returns the greatest age of an as-of served in the last 10 to 20 seconds. */
  long greatestAgeMillis() {
    Ages recent = requireNonNull(ages.get()).with(time.now(), 0);
    return Math.max(recent.greatest(), recent.greatestBefore());
  }

  private static <E extends Enum<E>> Map<E, LongAdder> counters(Class<E> kinds) {
    Map<E, LongAdder> counters = new EnumMap<>(kinds);
    EnumSet.allOf(kinds).forEach(kind -> counters.put(kind, new LongAdder()));
    return counters;
  }
}
