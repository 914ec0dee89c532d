package dev.freshet.spring;

import java.util.List;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** The calls of annotated methods that each thread is in. */
final class Calls {
  @SuppressWarnings("ThreadLocalUsage") // One for each application, which has no global state.
  private final ThreadLocal<Call> innermost = new ThreadLocal<>();

  /** Begins a call, which the same thread must close. */
  Call enter(@Nullable MethodInvocation invocation) {
    Call outer = innermost.get();
    Call call =
        new Call(outer, invocation, outer == null ? innermost::remove : () -> innermost.set(outer));
    innermost.set(call);
    return call;
  }

  /** Returns the call on whose behalf Spring is using a cache; null if the application is. */
  @Nullable Call intercepted() {
    Call call = innermost.get();
    return call == null || call.isRunning() ? null : call;
  }

  /** Returns the turns that this thread holds. */
  List<Turn> turns() {
    Call call = innermost.get();
    return call == null ? List.of() : call.turns().toList();
  }
}
