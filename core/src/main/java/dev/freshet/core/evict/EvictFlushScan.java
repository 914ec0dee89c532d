package dev.freshet.core.evict;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.EvictRule;
import dev.freshet.core.settings.Fingerprint;
import io.lettuce.core.ScanArgs;
import io.lettuce.core.ScanCursor;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/**
 * Deletes all of an {@code evict} rule's keys on one shard after a flush, one SCAN page per step.
 * The invalidator's {@code EvictRuleWorker} calls {@link #step}, which does not block.
 *
 * <p>Only a finished scan records its generation on the shard, so an interrupted scan starts again.
 */
public final class EvictFlushScan {
  private static final String PURPOSE = "scanned";

  private static final int KEYS_PER_STEP = 1_000;

  private final ShardConnection connection;
  private final Fingerprint rule;
  private final ScanArgs pattern;
  private ScanCursor cursor = ScanCursor.FINISHED;
  private long generation;

  /**
   * Sends nothing to Redis. A SCAN cursor is valid on one server only, so a new connection needs a
   * new scan.
   */
  public EvictFlushScan(ShardConnection connection, EvictRule rule) {
    this.connection = connection;
    this.rule = rule.cache().fingerprint();
    this.pattern =
        ScanArgs.Builder.limit(KEYS_PER_STEP).match(rule.template().glob().getBytes(UTF_8));
  }

  /**
   * Checks for a new flush, or deletes the next page of keys. The result is false if there was
   * nothing to do. Each step must complete before the next begins.
   */
  public CompletableFuture<Boolean> step() {
    return cursor.isFinished() ? beginIfFlushed() : deletePage();
  }

  private CompletableFuture<Boolean> beginIfFlushed() {
    return Mark.read(connection, rule)
        .thenCombine(
            connection.call(redis -> redis.hget(connection.perShardKey(PURPOSE), bytes(rule))),
            (mark, scanned) -> {
              generation = mark.generation();
              boolean flushed =
                  mark.coverage() != null && !Arrays.equals(scanned, bytes(generation));
              cursor = flushed ? ScanCursor.INITIAL : ScanCursor.FINISHED;
              return flushed;
            });
  }

  private CompletableFuture<Boolean> deletePage() {
    return connection
        .call(redis -> redis.scan(cursor, pattern))
        .thenCompose(page -> connection.unlink(page.getKeys()).thenRun(() -> cursor = page))
        .thenCompose(
            deleted ->
                cursor.isFinished()
                    ? connection.call(
                        redis ->
                            redis.hset(
                                connection.perShardKey(PURPOSE), bytes(rule), bytes(generation)))
                    : completedFuture(true))
        .thenApply(noted -> true);
  }

  private static byte[] bytes(Object value) {
    return value.toString().getBytes(UTF_8);
  }
}
