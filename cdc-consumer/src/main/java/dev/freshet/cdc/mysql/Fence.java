package dev.freshet.cdc.mysql;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.cdc.database.Transactions;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The gate's barrier (rule 2), and the one writer of the {@link BeatTable}.
 *
 * <p>The server logs a commit before other connections see it, but makes commits visible in the
 * order of the log. So once a write of ours has returned, a query sees everything that the log had
 * shown before that write began. Events are numbered as they are read, and each write raises the
 * number up to which they are visible. Beats are such writes; the gate asks for more in between.
 *
 * <p>An XA transaction is logged when it is prepared. So the number waits for those that are.
 *
 * <p>A write may be held for long, so it has a thread of its own.
 */
final class Fence implements Transactions, AutoCloseable {
  /** The number of an event that need not wait. */
  static final long ALWAYS_VISIBLE = 0;

  /** Limits what a busy table adds to the server's commits. */
  private static final Duration LEAST_GAP = Duration.ofMillis(10);

  private static final Duration HELD_AFTER = Duration.ofMillis(500);
  private static final int BEATS_BETWEEN_PLACES = 10;

  private final BeatTable table;
  private final PreparedTransactions prepared;
  private final Thread thread = new Thread(this::run, "freshet-fence");
  private final Semaphore due = new Semaphore(0);
  private final AtomicLong shown = new AtomicLong();
  private final AtomicLong beatsCommitted = new AtomicLong();
  private final AtomicReference<@Nullable Place> confirmed = new AtomicReference<>();
  private volatile String beat = "";

  /** When the write in progress began, by {@link System#nanoTime}. */
  private volatile OptionalLong writingSince = OptionalLong.empty();

  /** The events that a write has been begun for. */
  private volatile long covered;

  /** Belongs to the writing thread. */
  private long nextPlaceAt;

  private volatile long visible;
  private volatile @Nullable SQLException failure;

  Fence(BeatTable table, PreparedTransactions prepared) {
    this.table = table;
    this.prepared = prepared;
  }

  /** Until this call, others may use the table's connection. */
  void start() {
    thread.start();
  }

  /** Numbers an event that the log has shown. */
  long next() {
    return shown.incrementAndGet();
  }

  long visibleUpTo() {
    return visible;
  }

  long beatsCommitted() {
    return beatsCommitted.get();
  }

  /** Replaces any beat that still waits for its turn. */
  void beat(String text) throws SQLException {
    requireAlive();
    beat = text;
    due.release();
  }

  boolean isBeatHeld() {
    return writingSince.stream()
        .anyMatch(since -> System.nanoTime() - since > HELD_AFTER.toNanos());
  }

  void confirm(Place place) {
    confirmed.set(place);
  }

  @Override
  public LongPredicate visible() throws SQLException {
    requireAlive();
    if (covered < shown.get()) {
      due.release();
    }
    long upTo = visible;
    return event -> event <= upTo;
  }

  /** The log has every transaction that has yet to commit, so only those in it can be missed. */
  @Override
  public Barrier running() {
    long now = next();
    return () -> visible().test(now);
  }

  @Override
  public void close() throws SQLException {
    thread.interrupt();
    try {
      table.sql().connection().abort(Runnable::run);
    } finally {
      Uninterruptibles.joinUninterruptibly(thread);
    }
  }

  private void run() {
    String written = "";

    Set<String> awaited = new HashSet<>();
    long behindAwaited = 0;
    try {
      while (true) {
        due.acquire();
        due.drainPermits();
        String text = beat;
        long read = shown.get();
        if (text.equals(written) && read == covered) {
          continue;
        }
        covered = read;
        writingSince = OptionalLong.of(System.nanoTime());
        table.commit(text);
        writingSince = OptionalLong.empty();
        if (!awaited.isEmpty()) {
          awaited.retainAll(prepared.now());
        } else if (read > visible) {
          awaited.addAll(prepared.now());
          behindAwaited = read;
        }
        visible = awaited.isEmpty() ? behindAwaited : visible;
        if (!text.equals(written) && beatsCommitted.incrementAndGet() >= nextPlaceAt) {
          keepPlace();
        }
        written = text;
        MILLISECONDS.sleep(LEAST_GAP.toMillis());
      }
    } catch (SQLException e) {
      failure = e;
    } catch (InterruptedException closed) {
      failure = new SQLException("The cdc-consumer is stopping");
    }
  }

  private void keepPlace() throws SQLException {
    Place place = confirmed.getAndSet(null);
    if (place != null) {
      table.keep(Optional.of(place));
      nextPlaceAt = beatsCommitted.get() + BEATS_BETWEEN_PLACES;
    }
  }

  private void requireAlive() throws SQLException {
    SQLException cause = failure;
    if (cause != null) {
      throw cause;
    }
  }
}
