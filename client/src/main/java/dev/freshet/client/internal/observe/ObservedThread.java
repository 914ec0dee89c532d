package dev.freshet.client.internal.observe;

import dev.freshet.client.internal.concurrent.LoadExecutor;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The loads that are running on one thread, to which observed connections report (rule 10). Loads
 * nest, and each is told of all SQL that runs while it is open. The state is static because a
 * connection does not know which client's load is using it.
 *
 * <p>Java does not record who submitted a task, so SQL that a loader hands to another thread cannot
 * be attributed. It can be suspected, and a false suspicion costs one load. See {@link
 * #suspectForks}.
 */
public final class ObservedThread {
  private static final ThreadLocal<@Nullable ObservedThread> current = new ThreadLocal<>();
  private static final Set<ObservedThread> loading = ConcurrentHashMap.newKeySet();

  /** Set on a thread that runs no executor's tasks, such as a web server's. */
  private static final ThreadLocal<@Nullable Boolean> runsNoTasks = new ThreadLocal<>();

  private static final StackWalker STACK =
      StackWalker.getInstance(
          Set.of(StackWalker.Option.RETAIN_CLASS_REFERENCE, StackWalker.Option.SHOW_HIDDEN_FRAMES));

  private final Thread thread = Thread.currentThread();
  private final List<OpenLoad> loads = new CopyOnWriteArrayList<>();

  /** How many calls into JDBC or Redis the thread is in. A wait there is not for another thread. */
  private final AtomicInteger callDepth = new AtomicInteger();

  private int pauseDepth;

  /** A call into a driver or a pool. */
  public interface JdbcCall<T extends @Nullable Object, E extends Throwable> {
    T run() throws E;
  }

  /** One load's registration. The loading thread must close it. */
  public final class OpenLoad implements AutoCloseable {
    private final SqlListener listener;
    private final Class<?> owner;
    private volatile boolean mayHaveForked;

    private OpenLoad(SqlListener listener, Class<?> owner) {
      this.listener = listener;
      this.owner = owner;
    }

    /** Whether SQL that ran on another thread may have been this load's. */
    public boolean mayHaveForked() {
      return mayHaveForked;
    }

    @Override
    public void close() {
      if (loads.remove(this) && loads.isEmpty()) {
        loading.remove(ObservedThread.this);
        current.remove();
      }
    }
  }

  private ObservedThread() {}

  /**
   * Begins to report the current thread's SQL.
   *
   * @param owner the class of the loader, or of the bean whose method loads
   */
  public static OpenLoad open(SqlListener listener, Class<?> owner) {
    ObservedThread own = current.get();
    if (own == null) {
      own = new ObservedThread();
      current.set(own);
      loading.add(own);
    }
    OpenLoad load = own.new OpenLoad(listener, owner);
    own.loads.add(load);
    return load;
  }

  /** Runs Freshet's own SQL, which no load is told of. */
  public static <T extends @Nullable Object, E extends Throwable> T unobserved(JdbcCall<T, E> work)
      throws E {
    ObservedThread own = current.get();
    if (own == null) {
      return work.run();
    }
    own.pauseDepth++;
    try {
      return inJdbc(work);
    } finally {
      own.pauseDepth--;
    }
  }

  static <T extends @Nullable Object, E extends Throwable> T inJdbc(JdbcCall<T, E> call) throws E {
    ObservedThread own = current.get();
    if (own == null) {
      return call.run();
    }
    own.callDepth.incrementAndGet();
    try {
      return call.run();
    } finally {
      own.callDepth.decrementAndGet();
    }
  }

  /** Like {@link #inJdbc}, for a call that may return null. */
  static @Nullable Object inDriver(DriverCall call) throws Throwable {
    return inJdbc(() -> Optional.ofNullable(call.run())).orElse(null);
  }

  /** A call that a proxy passes on. */
  interface DriverCall {
    @Nullable Object run() throws Throwable;
  }

  /** Whether any thread is loading, so that a statement needs to be reported at all. */
  static boolean isAnyLoading() {
    return !loading.isEmpty();
  }

  /** Tells each load on the current thread. */
  static void report(Consumer<SqlListener> event) {
    ObservedThread own = current.get();
    if (own != null && own.pauseDepth == 0) {
      own.loads.forEach(load -> event.accept(load.listener));
    }
  }

  /**
   * Called for each query. If the current thread runs a task and no load, this suspects each load
   * whose thread is waiting for something other than JDBC, and each load whose owner has a lambda
   * or an inner class on the current stack.
   */
  static void suspectForks() {
    if (current.get() != null || runsNoTasks.get() != null || LoadExecutor.isLoaderThread()) {
      return;
    }
    List<Class<?>> stack =
        STACK.walk(
            frames -> frames.<Class<?>>map(StackWalker.StackFrame::getDeclaringClass).toList());
    boolean runsTask =
        stack.stream().anyMatch(type -> type.getPackageName().equals("java.util.concurrent"));
    // A thread that a loader has started has the loader's code directly on top of the JDK's.
    List<Class<?>> outsideJdk =
        stack.stream().filter(type -> type.getClassLoader() != null).toList();
    List<Class<?>> suspects =
        runsTask
            ? stack
            : outsideJdk.subList(Math.max(0, outsideJdk.size() - 1), outsideJdk.size());
    boolean suspected = false;
    for (ObservedThread other : loading) {
      for (OpenLoad load : other.loads) {
        if ((runsTask && other.isWaiting()) || hasCodeWithin(load.owner, suspects)) {
          load.mayHaveForked = true;
          suspected = true;
        }
      }
    }
    if (!runsTask && !suspected) {
      runsNoTasks.set(true);
    }
  }

  private boolean isWaiting() {
    int depthBefore = callDepth.get();
    Thread.State state = thread.getState();
    return (state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING)
        && depthBefore == 0
        && callDepth.get() == 0;
  }

  private static boolean hasCodeWithin(Class<?> owner, List<Class<?>> stack) {
    for (Class<?> type = owner; type != Object.class && type != null; type = type.getSuperclass()) {
      Class<?> host = type.getNestHost();
      for (Class<?> running : stack) {
        if (running != host && running != owner && running.getNestHost() == host) {
          return true;
        }
      }
    }
    return false;
  }
}
