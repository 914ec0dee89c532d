package dev.freshet.client.internal;

import dev.freshet.client.internal.observe.TaskStack;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Recognizes a cached call that a loading method has handed to another thread. Such a call must not
 * get a hit, because its result may become part of the stored value.
 *
 * <p>The Spring starter has the current thread's {@link TaskStack} searched, and only while some
 * method is loading.
 */
public final class ForkedCallDetector {

  /** The number of running loads for each bean class. */
  private final ConcurrentHashMap<Class<?>, Integer> loading = new ConcurrentHashMap<>();

  /**
   * Set on a thread that runs no executor's tasks, such as a web server's, so that its stack is not
   * searched again.
   */
  @SuppressWarnings("ThreadLocalUsage") // One per application: the starter has no global state.
  private final ThreadLocal<Boolean> runsNoTasks = new ThreadLocal<>();

  /**
   * Records that a method of this class is loading, and returns the action to run when the load
   * ends.
   */
  public Runnable begin(Class<?> type) {
    loading.merge(type, 1, Integer::sum);
    return () -> loading.computeIfPresent(type, (same, count) -> count == 1 ? null : count - 1);
  }

  /** Whether the current thread seems to work for a method that is loading. */
  public boolean isCurrentThreadForked() {
    // The map's own count may be wrong while other threads change it, but an iterator misses no
    // key.
    if (runsNoTasks.get() != null || !loading.keySet().iterator().hasNext()) {
      return false;
    }
    TaskStack stack = new TaskStack();
    if (loading.keySet().stream().anyMatch(stack::mayWorkFor)) {
      return true;
    }
    if (!stack.runsTask()) {
      runsNoTasks.set(true);
    }
    return false;
  }
}
