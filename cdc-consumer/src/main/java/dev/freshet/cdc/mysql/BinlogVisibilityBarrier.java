package dev.freshet.cdc.mysql;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.cdc.database.TransactionVisibility;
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
 * <p>Each write adds to the binlog. So while nothing else is logged, most beats are not written,
 * but passed straight to the reader; see {@link BinlogSource#passUnwritten}.
 *
 * <p>A write may be held for long, so it has a thread of its own.
 */
final class BinlogVisibilityBarrier implements TransactionVisibility, AutoCloseable {
  /** The number of an event that need not wait. */
  static final long ALWAYS_VISIBLE = 0;

  /** Limits what a busy table adds to the server's commits. */
  private static final Duration LEAST_GAP = Duration.ofMillis(10);

  private static final Duration HELD_AFTER = Duration.ofMillis(500);
  private static final int WRITTEN_BEATS_BETWEEN_PLACES = 10;

  /** A server that can no longer commit must stop its marks, and only a write finds that out. */
  private static final int MAX_UNWRITTEN_BEATS = 9;

  private final BeatTable table;
  private final PreparedXaTransactions prepared;
  private final Semaphore due = new Semaphore(0);
  private final AtomicLong shown = new AtomicLong();
  private final AtomicLong beatsSent = new AtomicLong();
  private final AtomicReference<@Nullable BinlogResumePoint> confirmed = new AtomicReference<>();
  private volatile String beat = "";

  /** When the write in progress began, by {@link System#nanoTime}. */
  private volatile OptionalLong writingSince = OptionalLong.empty();

  /** The events that a write has been begun for. */
  private volatile long covered;

  private volatile @Nullable Thread thread;

  // These belong to the writing thread.
  private long writtenBeats;
  private int unwrittenBeats = MAX_UNWRITTEN_BEATS;
  private long nextPlaceAt = WRITTEN_BEATS_BETWEEN_PLACES;

  private volatile long visible;
  private volatile @Nullable SQLException failure;

  BinlogVisibilityBarrier(BeatTable table, PreparedXaTransactions prepared) {
    this.table = table;
    this.prepared = prepared;
  }

  /** Until this call, others may use the table's connection. */
  void start(BinlogSource source) {
    Thread writing = new Thread(() -> run(source), "freshet-fence");
    thread = writing;
    writing.start();
  }

  /** Call it before the transaction's rows are numbered. */
  void noteXaStart() {
    prepared.noteStart();
  }

  /** Numbers an event that the log has shown. */
  long next() {
    return shown.incrementAndGet();
  }

  long visibleUpTo() {
    return visible;
  }

  long beatsSent() {
    return beatsSent.get();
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

  void confirm(BinlogResumePoint place) {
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
  public VisibilityBarrier running() {
    long now = next();
    return () -> visible().test(now);
  }

  @Override
  public void close() throws SQLException {
    Optional<Thread> writing = Optional.ofNullable(thread);
    writing.ifPresent(Thread::interrupt);
    try {
      table.sql().connection().abort(Runnable::run);
    } finally {
      writing.ifPresent(Uninterruptibles::joinUninterruptibly);
    }
  }

  private void run(BinlogSource source) {
    String sent = "";

    Set<String> awaited = new HashSet<>();
    long behindAwaited = 0;
    try {
      while (true) {
        due.acquire();
        due.drainPermits();
        String text = beat;
        long read = shown.get();
        boolean isNewBeat = !text.equals(sent);
        sent = text;
        if (isNewBeat) {
          beatsSent.incrementAndGet();
        }
        if (read == covered
            && (!isNewBeat || (awaited.isEmpty() && passesUnwritten(text, source)))) {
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
        if (isNewBeat) {
          unwrittenBeats = 0;
          keepPlaceIfDue();
        }
        MILLISECONDS.sleep(LEAST_GAP.toMillis());
      }
    } catch (SQLException e) {
      failure = e;
    } catch (InterruptedException closed) {
      failure = new SQLException("The cdc-consumer is stopping");
    }
  }

  private boolean passesUnwritten(String text, BinlogSource source) throws SQLException {
    return unwrittenBeats++ < MAX_UNWRITTEN_BEATS && source.passUnwritten(text, table);
  }

  private void keepPlaceIfDue() throws SQLException {
    BinlogResumePoint place = ++writtenBeats >= nextPlaceAt ? confirmed.getAndSet(null) : null;
    if (place != null) {
      table.keep(place);
      nextPlaceAt = writtenBeats + WRITTEN_BEATS_BETWEEN_PLACES;
    }
  }

  private void requireAlive() throws SQLException {
    SQLException cause = failure;
    if (cause != null) {
      throw cause;
    }
  }
}
