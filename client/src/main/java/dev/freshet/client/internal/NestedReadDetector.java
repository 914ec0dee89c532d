package dev.freshet.client.internal;

import org.jspecify.annotations.Nullable;

/**
 * Notices reads of any {@code FreshCache} on one thread. The Spring starter opens a detector around
 * a method that loads a value, because a value that was made from a cached one may already be old.
 * Detectors nest, and a read counts for every detector that is open on its thread.
 */
public final class NestedReadDetector implements AutoCloseable {
  private static final ThreadLocal<@Nullable NestedReadDetector> innermost = new ThreadLocal<>();

  /**
   * Lets hits skip the thread-local in a process that never opens a watch. The flag need not be
   * volatile: only a thread that opens a watch must see it, and that thread has set or seen it in
   * {@link #open}.
   */
  private static boolean everOpened;

  private final @Nullable NestedReadDetector outer;
  private boolean sawRead;

  private NestedReadDetector(@Nullable NestedReadDetector outer) {
    this.outer = outer;
  }

  /** Begins to watch the current thread, which must also close the watch. */
  public static NestedReadDetector open() {
    if (!everOpened) {
      everOpened = true;
    }
    NestedReadDetector watch = new NestedReadDetector(innermost.get());
    innermost.set(watch);
    return watch;
  }

  /** Records that the current thread reads a cache. */
  public static void noteRead() {
    if (everOpened) {
      for (NestedReadDetector watch = innermost.get(); watch != null; watch = watch.outer) {
        watch.sawRead = true;
      }
    }
  }

  /** Whether the thread has read a cache while this watch was open. */
  public boolean sawRead() {
    return sawRead;
  }

  @Override
  public void close() {
    if (outer == null) {
      innermost.remove();
    } else {
      innermost.set(outer);
    }
  }
}
