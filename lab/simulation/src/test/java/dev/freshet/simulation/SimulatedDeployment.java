package dev.freshet.simulation;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.freshet.core.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The simulation's event loop, virtual time and seeded randomness, all on one thread. Events run in
 * the order of their times. Code that would block runs further events instead, so the code that
 * blocked last resumes first.
 */
public final class SimulatedDeployment {
  private static final long EPOCH_MILLIS = 1_800_000_000_000L;
  private static final long END_NANOS = Duration.ofMinutes(2).toNanos();

  private final Random random;
  private final Queue<Event> events = new PriorityQueue<>();
  private final Consumer<String> trace;
  private long scheduled;
  private long nanos;
  private boolean stormy = true;

  private record Event(long at, long number, Runnable action) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return at == other.at ? Long.compare(number, other.number) : Long.compare(at, other.at);
    }
  }

  /** Creates a simulation that describes its events to {@code trace}, which may be null. */
  SimulatedDeployment(long seed, Consumer<String> trace) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.trace = trace;
  }

  public long nanos() {
    return nanos;
  }

  /** Returns a random whole number below the bound. */
  public int below(int bound) {
    return random.nextInt(bound);
  }

  public Duration upTo(int millis) {
    return Duration.ofNanos(1 + random.nextLong(millis * 1_000_000L));
  }

  /**
   * Returns a random delay. Most are short, but some are long enough for many other events to
   * overtake the delayed one.
   */
  public Duration delay() {
    int draw = stormy ? below(400) : 399;
    return upTo(draw == 0 ? 300 : draw < 20 ? 30 : 1);
  }

  /** Makes {@link #delay} return only short delays from now on. */
  void calm() {
    stormy = false;
  }

  public void in(Duration delay, Runnable action) {
    events.add(new Event(nanos + delay.toNanos(), scheduled++, action));
  }

  /** Repeats an action, with a pause before each run. The action may block. */
  public void every(Supplier<Duration> pause, Runnable action) {
    in(
        pause.get(),
        () -> {
          action.run();
          every(pause, action);
        });
  }

  /** Returns an executor that delays each action at random, but keeps the actions in order. */
  public Executor channel() {
    AtomicLong last = new AtomicLong();
    return action ->
        in(
            Duration.ofNanos(last.accumulateAndGet(nanos + delay().toNanos(), Math::max) - nanos),
            action);
  }

  public void runUntil(BooleanSupplier done) {
    while (!done.getAsBoolean()) {
      Event next = events.remove();
      nanos = next.at;
      if (nanos > END_NANOS) {
        throw new AssertionError(
            "The simulation is stuck: a wait has not ended within 2 minutes of virtual time");
      }
      next.action.run();
    }
  }

  void runFor(Duration time) {
    AtomicBoolean over = new AtomicBoolean();
    in(time, () -> over.set(true));
    runUntil(over::get);
  }

  public void note(Supplier<String> what) {
    if (trace != null) {
      trace.accept("%9.3f %s".formatted(nanos / 1e6, what.get()));
    }
  }

  /** Returns a clock for one process, which is this far ahead of the true time. */
  Clock clock(int aheadMillis) {
    return new Clock(EPOCH_MILLIS + aheadMillis);
  }

  final class Clock implements TimeSource {
    private final long zero;

    private Clock(long zero) {
      this.zero = zero;
    }

    Instant at(long trueNanos) {
      return Instant.ofEpochMilli(zero).plusNanos(trueNanos);
    }

    long trueNanosAt(Instant shown) {
      return MILLISECONDS.toNanos(shown.toEpochMilli() - zero);
    }

    @Override
    public long now() {
      return zero + nanos / 1_000_000;
    }

    @Override
    public long tick() {
      return nanos;
    }

    @Override
    public double random() {
      return random.nextDouble();
    }

    @Override
    public CompletableFuture<Boolean> after(Duration delay) {
      CompletableFuture<Boolean> due = new CompletableFuture<>();
      in(delay, () -> due.complete(true));
      return due;
    }

    @Override
    public CompletableFuture<Boolean> untilCheckIn(Duration delay) {
      return new CompletableFuture<>();
    }

    @Override
    public void pause(Duration delay) {
      runFor(delay);
    }

    @Override
    public <T> CompletableFuture<T> awaited(CompletableFuture<T> result) {
      runUntil(result::isDone);
      // The thread may be slow to wake.
      runFor(delay());
      return result;
    }

    @Override
    public Executor on(Executor threads) {
      return work -> in(delay(), work);
    }
  }
}
