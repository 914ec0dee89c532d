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
   * Lets hits skip the thread-local in a process that never opens a detector. The flag need not be
   * volatile: only a thread that opens a detector must see it, and that thread has set or seen it
   * in {@link #open}.
   */
  private static boolean everOpened;

  private final @Nullable NestedReadDetector outer;
  private boolean sawRead;

  private NestedReadDetector(@Nullable NestedReadDetector outer) {
    this.outer = outer;
  }

  /** Begins to watch the current thread, which must also close the detector. */
  public static NestedReadDetector open() {
    if (!everOpened) {
      everOpened = true;
    }
    NestedReadDetector detector = new NestedReadDetector(innermost.get());
    innermost.set(detector);
    return detector;
  }

  /** Records that the current thread reads a cache. */
  public static void noteRead() {
    if (everOpened) {
      for (NestedReadDetector detector = innermost.get();
          detector != null;
          detector = detector.outer) {
        detector.sawRead = true;
      }
    }
  }

  /** Whether the thread has read a cache while this detector was open. */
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
