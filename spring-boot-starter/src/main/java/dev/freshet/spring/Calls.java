package dev.freshet.spring;

import java.util.List;
import java.util.Optional;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** The calls of annotated methods that each thread is in. */
final class Calls {
  @SuppressWarnings("ThreadLocalUsage") // One for each application, which has no global state.
  private final ThreadLocal<Call> innermost = new ThreadLocal<>();

  private final ForkedCalls forked = new ForkedCalls();

  /** Begins a call, which the same thread must close. */
  Call enter(@Nullable MethodInvocation invocation) {
    Call outer = innermost.get();
    Call call =
        new Call(
            outer,
            invocation,
            forked,
            outer == null ? innermost::remove : () -> innermost.set(outer));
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

  /** Keeps whatever this thread is loading from being stored. */
  void refuse(Refusal reason) {
    turns().forEach(turn -> turn.refuse(reason));
  }

  /** Returns the call whose method this thread is running in order to store its value. */
  Optional<Call> loading() {
    return Optional.ofNullable(innermost.get()).flatMap(Call::loading);
  }
}
