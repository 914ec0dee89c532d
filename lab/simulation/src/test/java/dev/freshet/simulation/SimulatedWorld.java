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
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The simulation's event loop, virtual time and seeded randomness. Events run one at a time, in the
 * order of their times. Code that would block runs further events instead, so the code that blocked
 * last resumes first. Only loaders really block, on {@link SimulatedThreads}.
 */
public final class SimulatedWorld implements AutoCloseable {
  private static final long EPOCH_MILLIS = 1_800_000_000_000L;
  private static final long MAX_VIRTUAL_NANOS = Duration.ofMinutes(2).toNanos();

  private final Random random;
  private final Queue<Event> events = new PriorityQueue<>();
  private final SimulatedThreads loaders = new SimulatedThreads();
  private final Consumer<String> trace;
  private long scheduled;
  private long nanos;
  private boolean longDelays = true;

  private record Event(long at, long number, Runnable action) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return at == other.at ? Long.compare(number, other.number) : Long.compare(at, other.at);
    }
  }

  /** Creates a simulation that describes its events to {@code trace}, which may be null. */
  SimulatedWorld(long seed, Consumer<String> trace) {
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.trace = trace;
  }

  public long nanos() {
    return nanos;
  }

  /** Returns a random whole number below the bound. */
  public int randomInt(int bound) {
    return random.nextInt(bound);
  }

  public Duration randomDuration(int millis) {
    return Duration.ofNanos(1 + random.nextLong(millis * 1_000_000L));
  }

  /**
   * Returns a random delay. Most are short, but some are long enough for many other events to
   * overtake the delayed one.
   */
  public Duration randomDelay() {
    int draw = longDelays ? randomInt(400) : 399;
    return randomDuration(draw == 0 ? 300 : draw < 20 ? 30 : 1);
  }

  /** Makes {@link #randomDelay} return only short delays from now on. */
  void endLongDelays() {
    longDelays = false;
  }

  public void schedule(Duration delay, Runnable action) {
    events.add(new Event(nanos + delay.toNanos(), scheduled++, action));
  }

  /** Repeats an action, with a pause before each run. The action may block. */
  public void repeat(Supplier<Duration> pause, Runnable action) {
    schedule(
        pause.get(),
        () -> {
          action.run();
          repeat(pause, action);
        });
  }

  /** Returns an executor that delays each action at random, but keeps the actions in order. */
  public Executor orderedChannel() {
    AtomicLong last = new AtomicLong();
    return action ->
        schedule(
            Duration.ofNanos(
                last.accumulateAndGet(nanos + randomDelay().toNanos(), Math::max) - nanos),
            action);
  }

  public void runUntil(BooleanSupplier done) {
    while (!done.getAsBoolean()) {
      Event next = events.remove();
      nanos = next.at;
      if (nanos > MAX_VIRTUAL_NANOS) {
        throw new AssertionError(
            "The simulation is stuck: a wait has not ended within 2 minutes of virtual time");
      }
      next.action.run();
    }
  }

  void runFor(Duration time) {
    if (loaders.isCurrent()) {
      loaders.suspend(resume -> schedule(time, resume));
      return;
    }
    AtomicBoolean over = new AtomicBoolean();
    schedule(time, () -> over.set(true));
    runUntil(over::get);
  }

  public void log(Supplier<String> what) {
    if (trace != null) {
      trace.accept("%9.3f %s".formatted(nanos / 1e6, what.get()));
    }
  }

  @Override
  public void close() {
    loaders.close();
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
      schedule(delay, () -> due.complete(true));
      return due;
    }

    @Override
    public CompletableFuture<Boolean> afterSyncInterval(Duration delay) {
      return new CompletableFuture<>();
    }

    @Override
    public void pause(Duration delay) {
      runFor(delay);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The caller gets the outcome.
    public <T> CompletableFuture<T> beforeBlockingOn(CompletableFuture<T> result) {
      if (loaders.isCurrent()) {
        loaders.suspend(
            resume -> result.whenComplete((value, failure) -> schedule(randomDelay(), resume)));
        return result;
      }
      runUntil(result::isDone);
      // The thread may be slow to wake.
      runFor(randomDelay());
      return result;
    }

    @Override
    public Executor executorFor(Executor threads) {
      boolean runsLoaders = threads instanceof ThreadPoolExecutor;
      return work -> schedule(randomDelay(), runsLoaders ? () -> loaders.start(work) : work);
    }
  }
}
