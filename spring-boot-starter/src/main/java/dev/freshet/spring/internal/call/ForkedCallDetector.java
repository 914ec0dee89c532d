package dev.freshet.spring.internal.call;

import java.lang.StackWalker.Option;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.aop.interceptor.AsyncExecutionInterceptor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Recognizes a cached call that a loading method has handed to another thread. Such a call must not
 * get a hit, because its result may become part of the stored value.
 *
 * <p>Java does not record who submitted a task, so {@link CachedCall} has the current thread's
 * stack searched, and only while some method is loading. The thread matches if it is running a
 * lambda or an inner class of the loading bean, or an {@code @Async} method of a bean that the
 * loading bean has in a field. A false match costs one read of the database.
 */
final class ForkedCallDetector {
  private static final StackWalker STACK =
      StackWalker.getInstance(Set.of(Option.RETAIN_CLASS_REFERENCE, Option.SHOW_HIDDEN_FRAMES));

  /** The number of running loads for each bean class. */
  private final ConcurrentHashMap<Class<?>, Integer> loading = new ConcurrentHashMap<>();

  /**
   * Set on a thread that runs no executor's tasks, such as a web server's, so that its stack is not
   * searched again.
   */
  @SuppressWarnings("ThreadLocalUsage") // One per application: the starter has no global state.
  private final ThreadLocal<Boolean> runsNoTasks = new ThreadLocal<>();

  /**
   * Records that a method of this bean is loading, and returns the action to run when the load
   * ends.
   */
  Runnable begin(Object bean) {
    Class<?> type = ClassUtils.getUserClass(bean);
    loading.merge(type, 1, Integer::sum);
    return () -> loading.computeIfPresent(type, (same, count) -> count == 1 ? null : count - 1);
  }

  boolean isCurrentThreadForked() {
    if (loading.isEmpty() || runsNoTasks.get() != null) {
      return false;
    }
    List<Class<?>> stack =
        STACK.walk(
            frames -> frames.<Class<?>>map(StackWalker.StackFrame::getDeclaringClass).toList());
    boolean async = stack.contains(AsyncExecutionInterceptor.class);
    for (Class<?> bean : loading.keySet()) {
      if (runsCodeWithin(bean, stack) || (async && runsBeanHeldBy(bean, stack))) {
        return true;
      }
    }
    if (stack.stream().noneMatch(type -> type.getPackageName().equals("java.util.concurrent"))) {
      runsNoTasks.set(true);
    }
    return false;
  }

  private static boolean runsCodeWithin(Class<?> bean, List<Class<?>> stack) {
    for (Class<?> type = bean; type != Object.class && type != null; type = type.getSuperclass()) {
      String inner = type.getName() + "$";
      if (stack.stream()
          .map(Class::getName)
          .anyMatch(name -> name.startsWith(inner) && !name.contains("$$SpringCGLIB"))) {
        return true;
      }
    }
    return false;
  }

  private static boolean runsBeanHeldBy(Class<?> bean, List<Class<?>> stack) {
    List<Class<?>> held = new ArrayList<>();
    ReflectionUtils.doWithFields(
        bean,
        field -> held.add(field.getType()),
        field -> !field.getType().getName().startsWith("java."));
    return held.stream().anyMatch(type -> stack.stream().anyMatch(type::isAssignableFrom));
  }
}
