package dev.freshet.warmer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.freshet.core.entry.Lease;
import dev.freshet.core.redis.Script;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.redis.Tokens;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One process's hold on a job, which a timer renews. The lock only spares the database double work:
 * leases and build tokens keep two runs at once from doing harm.
 */
final class Shift implements Rest, AutoCloseable {
  /** Longer than a lease, so that those of a holder who died have lapsed for its successor. */
  private static final Duration TERM = Lease.TERM.multipliedBy(2);

  /** Only the ledger of a job that is gone should expire. */
  private static final Duration LIFE = Duration.ofDays(40);

  private static final Script HOLD = Script.load(Shift.class, "hold.lua");
  private static final byte[] LEDGER = "ledger".getBytes(UTF_8);

  private final Shards shards;
  private final byte[] key;
  private final String token = Tokens.next();
  private volatile boolean lost;

  /** Belongs to the thread that runs the job. */
  private Ledger ledger = Ledger.NONE;

  /** Guarded by this shift's monitor, so that no renewal is sent after the release. */
  private boolean closed;

  private Shift(Shards shards, Job job) {
    this.shards = shards;
    this.key = keyOf(shards, job);
  }

  /** Reads a job's ledger without its lock. */
  static Ledger peek(Shards shards, Job job) {
    byte[] key = keyOf(shards, job);
    return Ledger.decode(
        shards.ask(key, link -> link.call(redis -> redis.hget(key, LEDGER))).join());
  }

  /** Empty if another process holds the job. */
  static Optional<Shift> take(Shards shards, Job job) {
    Shift shift = new Shift(shards, job);
    byte[] stored = shift.hold(TERM, null).join();
    if (stored == null) {
      return Optional.empty();
    }
    shift.ledger = Ledger.decode(stored);
    shift.renewLater();
    return Optional.of(shift);
  }

  Ledger ledger() {
    return ledger;
  }

  /** Stores the ledger; throws if another process has taken over. */
  void record(Ledger latest) {
    ledger = latest;
    if (hold(TERM, latest).join() == null) {
      lost = true;
    }
    requireHeld();
  }

  void finish() {
    record(ledger.finish(System.currentTimeMillis()));
  }

  /** Waits; throws if the job must stop. */
  @Override
  public void rest(Duration time) throws InterruptedException {
    Rest.take(time);
    requireHeld();
  }

  @Override
  public void close() {
    CompletableFuture<?> released;
    synchronized (this) {
      closed = true;
      released = hold(Duration.ZERO, null);
    }
    released.exceptionally(itLapses -> null).join();
  }

  private void requireHeld() {
    if (lost) {
      throw new WarmingException("another process has taken over", null);
    }
  }

  private void renewLater() {
    CompletableFuture.delayedExecutor(TERM.toMillis() / 3, MILLISECONDS, Runnable::run)
        .execute(this::renew);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The job meets a failure of Redis by itself.
  private synchronized void renew() {
    if (!closed) {
      hold(TERM, null).thenAccept(stored -> lost = lost || stored == null);
      renewLater();
    }
  }

  private CompletableFuture<byte @Nullable []> hold(Duration term, @Nullable Ledger latest) {
    List<Object> arguments = new ArrayList<>(List.of(token, term.toMillis(), LIFE.toMillis()));
    if (latest != null) {
      arguments.add(latest.encode());
    }
    return shards
        .linkFor(key)
        .<byte @Nullable []>thenCompose(
            link -> HOLD.run(link, ScriptOutputType.VALUE, key, arguments.toArray()));
  }

  private static byte[] keyOf(Shards shards, Job job) {
    return shards.sharedKey("job:" + job.id());
  }
}
