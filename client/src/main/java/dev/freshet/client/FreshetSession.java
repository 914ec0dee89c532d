package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.internal.observe.ThreadSession;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Lets one user read their own writes, with no invalidation by hand. While a session is open on a
 * thread, it notes each write on an {@linkplain Freshet#observe observed} connection, and every
 * read on that thread reflects those writes. Other threads go on getting hits.
 *
 * <pre>{@code
 * try (FreshetSession session = freshet.openSession()) {
 *   rename(dataSource, 42, "Blue");
 *   tracks.get(42); // has the new name
 * }
 * }</pre>
 *
 * <p>To go on in another thread or process, give {@link #lastWrite} to {@link
 * Freshet#openSession(Instant)}. If it passes through a user's hands, sign it with {@link
 * SessionTickets}. Only the thread that has opened a session may use it.
 */
public final class FreshetSession implements AutoCloseable {
  private final ThreadSession session;

  FreshetSession(long lastWrite) {
    this.session = ThreadSession.open(lastWrite);
  }

  /** Returns a time at which all of the session's writes had ended; empty if it has made none. */
  public Optional<Instant> lastWrite() {
    long millis = session.lastWrite();
    return millis == ThreadSession.NO_WRITE
        ? Optional.empty()
        : Optional.of(Instant.ofEpochMilli(millis));
  }

  /**
   * Notes a write that has just been committed and that Freshet cannot see, such as one by another
   * service or by a function that a {@code select} calls.
   */
  public void noteWrite() {
    session.noteWrite();
  }

  /**
   * Sets what to do whenever {@link #lastWrite} advances. It runs within a JDBC call, and so must
   * not throw.
   */
  public void onWrite(Consumer<Instant> listener) {
    requireNonNull(listener);
    session.afterWrite(() -> lastWrite().ifPresent(listener));
  }

  /** Ends the session. The thread's later reads keep only their caches' bounds. */
  @Override
  public void close() {
    session.close();
  }
}
