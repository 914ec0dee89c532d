package dev.freshet.spring.internal.call;

import dev.freshet.client.internal.CacheReadWatch;
import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * One call of an annotated method, used by one thread. Without {@code sync}, Spring asks a cache,
 * runs the method, and then may put. This carries the turn from the miss to the put, and gives it
 * up if none comes.
 */
public final class CachedCall implements AutoCloseable {
  private final @Nullable CachedCall outer;
  private final @Nullable MethodInvocation invocation;
  private final ForkedCallDetector forked;
  private final Runnable leave;
  private final List<FillPermit> turns = new ArrayList<>();

  /** What each miss does with the put that follows it. */
  private final Map<MissedKey, Optional<FillPermit>> misses = new HashMap<>();

  private final List<Runnable> afterwards = new ArrayList<>();
  private final Deque<Runnable> afterMethod = new ArrayDeque<>();
  private @Nullable Boolean isForked;
  private boolean begun;
  private boolean running;

  private record MissedKey(String cache, Object key) {}

  /** The method that a call runs. */
  public interface MethodBody<E extends Throwable> {
    @Nullable Object run() throws E;
  }

  CachedCall(
      @Nullable CachedCall outer,
      @Nullable MethodInvocation invocation,
      ForkedCallDetector forked,
      Runnable leave) {
    this.outer = outer;
    this.invocation = invocation;
    this.forked = forked;
    this.leave = leave;
  }

  /** Null for a call that the application makes of a cache itself. */
  public @Nullable MethodInvocation invocation() {
    return invocation;
  }

  public <E extends Throwable> @Nullable Object run(MethodBody<E> method) throws E {
    begun = true;
    running = true;
    try {
      return holdsTurn() ? load(method) : method.run();
    } finally {
      running = false;
    }
  }

  /** Runs a method whose value is to be stored, and which must therefore read no other cache. */
  private <E extends Throwable> @Nullable Object load(MethodBody<E> method) throws E {
    try (CacheReadWatch freshCaches = CacheReadWatch.open()) {
      CurrentTransaction.sessions()
          .forEach(session -> afterMethod(session.bypassSecondLevelCache()));
      Optional.ofNullable(invocation)
          .map(MethodInvocation::getThis)
          .ifPresent(bean -> afterMethod(forked.begin(bean)));
      Object value = method.run();
      if (freshCaches.sawRead()) {
        giveUp(FillRefusal.OTHER_CACHE);
      }
      return value;
    } finally {
      while (!afterMethod.isEmpty()) {
        afterMethod.pop().run();
      }
    }
  }

  /** Undoes something when the method that is loading ends, latest first. */
  void afterMethod(Runnable undo) {
    afterMethod.push(undo);
  }

  /** Returns the call, this one or one around it, whose method is running and is to be stored. */
  Optional<CachedCall> loading() {
    if (running && holdsTurn()) {
      return Optional.of(this);
    }
    return outer == null ? Optional.empty() : outer.loading();
  }

  public boolean hasBegun() {
    return begun;
  }

  private boolean holdsTurn() {
    return turns.stream().anyMatch(FillPermit::isHeld);
  }

  /** An eviction before the method must be repeated, since the method is yet to write. */
  public void repeatIfEarly(Runnable eviction) {
    if (!begun) {
      afterwards.add(eviction);
    }
  }

  boolean isRunning() {
    return running;
  }

  /** Whether what this call returns may become part of a value that is stored. */
  public boolean isWithinLoad() {
    return (outer != null && outer.turns().findAny().isPresent()) || isForked();
  }

  /** The outermost call decides for its thread, and searches the stack at most once. */
  private boolean isForked() {
    if (isForked == null) {
      isForked = outer == null ? forked.includeCurrentThread() : outer.isForked();
    }
    return isForked;
  }

  /** Returns the turns that this call and those around it hold. */
  Stream<FillPermit> turns() {
    return Stream.concat(
        turns.stream().filter(FillPermit::isHeld), outer == null ? Stream.empty() : outer.turns());
  }

  public boolean hasMissed(String cache, Object key) {
    return misses.containsKey(new MissedKey(cache, key));
  }

  public void missed(String cache, Object key, Optional<FillPermit> turn) {
    misses.put(new MissedKey(cache, key), turn);
    turn.ifPresent(turns::add);
  }

  /** Returns false if the put answers no miss. */
  public boolean put(String cache, Object key, @Nullable Object value) {
    MissedKey asked = new MissedKey(cache, key);
    misses.getOrDefault(asked, Optional.empty()).ifPresent(permit -> permit.fill(value));
    return misses.containsKey(asked);
  }

  public void giveUp(FillRefusal reason) {
    turns.forEach(permit -> permit.refuse(reason));
  }

  @Override
  public String toString() {
    return invocation == null
        ? "a call"
        : ClassUtils.getQualifiedMethodName(invocation.getMethod());
  }

  @Override
  public void close() {
    leave.run();
    giveUp(FillRefusal.NO_VALUE);
    afterwards.forEach(Runnable::run);
  }
}
