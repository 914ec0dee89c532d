package dev.freshet.warmer.internal.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.freshet.core.entry.Lease;
import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.RandomTokens;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.warmer.WarmingException;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One process's lock on an {@link ExclusiveJob}. The lock is stored in Redis together with the
 * {@link JobState}, and a timer renews it until it is closed.
 *
 * <p>The lock only saves the database from duplicate work. Correctness does not depend on it:
 * leases (rule 1) and the Bloom filter's build tokens make two concurrent runs harmless.
 */
public final class JobLock implements BatchPause, AutoCloseable {
  /**
   * How long the lock lasts unless renewed. Longer than a lease, so that a dead holder's leases
   * have expired before another process takes over.
   */
  private static final Duration TERM = Lease.TERM.multipliedBy(2);

  /**
   * The TTL of the job's key. It is long, because the state should expire only if the job no longer
   * exists.
   */
  private static final Duration STATE_TTL = Duration.ofDays(40);

  private static final LuaScript HOLD_SCRIPT = LuaScript.load(JobLock.class, "hold.lua");
  private static final byte[] STATE_FIELD = "ledger".getBytes(UTF_8);

  private final ShardRouter shards;
  private final byte[] key;
  private final String token = RandomTokens.next();
  private volatile boolean lost;

  /** Accessed only by the thread that runs the job. */
  private JobState state = JobState.NONE;

  /** Guarded by this lock's monitor, so that no renewal is sent after the release. */
  private boolean closed;

  private JobLock(ShardRouter shards, ExclusiveJob job) {
    this.shards = shards;
    this.key = keyOf(shards, job);
  }

  /** Reads a job's state without taking its lock. */
  static JobState readState(ShardRouter shards, ExclusiveJob job) {
    byte[] key = keyOf(shards, job);
    return JobState.decode(
        shards
            .ask(key, connection -> connection.call(redis -> redis.hget(key, STATE_FIELD)))
            .join());
  }

  /** Takes the job's lock, or returns empty if another process holds it. */
  public static Optional<JobLock> tryAcquire(ShardRouter shards, ExclusiveJob job) {
    JobLock jobLock = new JobLock(shards, job);
    byte[] stored = jobLock.hold(TERM, null).join();
    if (stored == null) {
      return Optional.empty();
    }
    jobLock.state = JobState.decode(stored);
    jobLock.renewLater();
    return Optional.of(jobLock);
  }

  public JobState state() {
    return state;
  }

  /** Stores the job's state. Throws if another process has taken the lock. */
  public void saveState(JobState latest) {
    state = latest;
    if (hold(TERM, latest).join() == null) {
      lost = true;
    }
    requireHeld();
  }

  public void finish() {
    saveState(state.finish(System.currentTimeMillis()));
  }

  /** Sleeps, and then throws if another process has taken the lock. */
  @Override
  public void pause(Duration time) throws InterruptedException {
    BatchPause.sleep(time);
    requireHeld();
  }

  @Override
  public void close() {
    CompletableFuture<?> released;
    synchronized (this) {
      closed = true;
      released = hold(Duration.ZERO, null);
    }
    released.exceptionally(ignored -> null).join();
  }

  private void requireHeld() {
    if (lost) {
      throw new WarmingException("another process has taken over the job's lock", null);
    }
  }

  private void renewLater() {
    CompletableFuture.delayedExecutor(TERM.toMillis() / 3, MILLISECONDS, Runnable::run)
        .execute(this::renew);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // If Redis is down, the job itself fails.
  private synchronized void renew() {
    if (!closed) {
      hold(TERM, null).thenAccept(stored -> lost = lost || stored == null);
      renewLater();
    }
  }

  private CompletableFuture<byte @Nullable []> hold(Duration term, @Nullable JobState latest) {
    List<Object> arguments = new ArrayList<>(List.of(token, term.toMillis(), STATE_TTL.toMillis()));
    if (latest != null) {
      arguments.add(latest.encode());
    }
    return shards
        .connectionFor(key)
        .<byte @Nullable []>thenCompose(
            connection ->
                HOLD_SCRIPT.run(connection, ScriptOutputType.VALUE, key, arguments.toArray()));
  }

  private static byte[] keyOf(ShardRouter shards, ExclusiveJob job) {
    return shards.sharedKey("job:" + job.id());
  }
}
