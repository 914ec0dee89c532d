package dev.freshet.spring.internal.call;

import dev.freshet.client.internal.ForkedCallDetector;
import dev.freshet.spring.internal.FillRefusal;
import java.util.List;
import java.util.Optional;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** Keeps each thread's stack of calls of annotated methods. */
public final class CachedCallStack {
  @SuppressWarnings("ThreadLocalUsage") // One per application: the starter has no global state.
  private final ThreadLocal<CachedCall> innermost = new ThreadLocal<>();

  private final ForkedCallDetector forked = new ForkedCallDetector();

  /** Begins a call, which the same thread must close. */
  public CachedCall enter(@Nullable MethodInvocation invocation) {
    CachedCall outer = innermost.get();
    CachedCall call =
        new CachedCall(
            outer,
            invocation,
            forked,
            outer == null ? innermost::remove : () -> innermost.set(outer));
    innermost.set(call);
    return call;
  }

  /**
   * Returns the call for which Spring's interceptor is using a cache. Returns null if the
   * application's own code is running.
   */
  public @Nullable CachedCall intercepted() {
    CachedCall call = innermost.get();
    return call == null || call.isRunning() ? null : call;
  }

  /** Returns the fill permits that this thread holds. */
  public List<FillPermit> permits() {
    CachedCall call = innermost.get();
    return call == null ? List.of() : call.permits().toList();
  }

  /** Keeps whatever this thread is loading from being stored. */
  public void refuse(FillRefusal reason) {
    permits().forEach(permit -> permit.refuse(reason));
  }

  /** Returns the call whose method this thread is running in order to store its value. */
  Optional<CachedCall> loading() {
    return Optional.ofNullable(innermost.get()).flatMap(CachedCall::loading);
  }
}
