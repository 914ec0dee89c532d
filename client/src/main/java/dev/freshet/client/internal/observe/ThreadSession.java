package dev.freshet.client.internal.observe;

import dev.freshet.client.internal.freshness.FreshnessPolicy;
import org.jspecify.annotations.Nullable;

/**
 * The session that is open on a thread, with the time of its last write. Observed connections
 * report writes to it, and each read on the thread must reflect them (rule 7). The state is static
 * because a connection does not know which client is using it. Only that thread uses a session.
 */
public final class ThreadSession {
  /** The last write of a session that has made none. */
  public static final long NO_WRITE = 0;

  private static final ThreadLocal<@Nullable ThreadSession> current = new ThreadLocal<>();

  /** Spares the near hits of a process without sessions the look at the thread. */
  private static volatile boolean everOpened;

  private final @Nullable ThreadSession outer = current.get();
  private Runnable afterWrite = () -> {};
  private long lastWrite;

  private ThreadSession(long lastWrite) {
    this.lastWrite = lastWrite;
  }

  /** Opens a session on the current thread. Within another session, it shares that one's writes. */
  public static ThreadSession open(long lastWrite) {
    ThreadSession session = new ThreadSession(Math.max(lastWrite, lastWriteOfThread()));
    everOpened = true;
    current.set(session);
    return session;
  }

  /**
   * Returns the earliest as-of that a cache may serve to the current thread, whatever its bound.
   */
  public static long floorFor(FreshnessPolicy freshness) {
    long lastWrite = lastWriteOfThread();
    return lastWrite == NO_WRITE ? Long.MIN_VALUE : freshness.asOfIncluding(lastWrite);
  }

  private static long lastWriteOfThread() {
    ThreadSession session = ofThread();
    return session == null ? NO_WRITE : session.lastWrite;
  }

  static @Nullable ThreadSession ofThread() {
    return everOpened ? current.get() : null;
  }

  public long lastWrite() {
    return lastWrite;
  }

  public void afterWrite(Runnable action) {
    afterWrite = action;
  }

  /** Records a write that has just ended. */
  public void noteWrite() {
    long now = System.currentTimeMillis();
    if (now > lastWrite) {
      lastWrite = now;
      afterWrite.run();
    }
    if (outer != null) {
      outer.noteWrite();
    }
  }

  /**
   * Ends the session, and any that was left open within it. A connection may outlive it and still
   * report a commit.
   */
  public void close() {
    for (ThreadSession open = current.get(); open != null; open = open.outer) {
      if (open.equals(this)) {

        afterWrite = () -> {};
        current.set(outer);
        return;
      }
    }
  }
}
