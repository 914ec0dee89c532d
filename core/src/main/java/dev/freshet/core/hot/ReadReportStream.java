package dev.freshet.core.hot;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.XAddArgs;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * The read counts that clients report to the hot-key detector, in a capped Redis stream on each
 * shard. Only a detector creates the streams, so reports do not pile up when no detector runs.
 */
public final class ReadReportStream {
  private static final String KEY = "counts";
  private static final byte[] FIELD = {'r'};
  private static final int MAX_QUEUED = 500;
  private static final Duration TTL = Duration.ofMinutes(1);
  private static final LuaScript TAKE = LuaScript.load(ReadReportStream.class, "take-reports.lua");

  private ReadReportStream() {}

  /** Adds a report. If the stream is full, the oldest reports are dropped. */
  public static CompletableFuture<Void> append(ShardConnection connection, KeyCounts report) {
    XAddArgs capped = new XAddArgs().nomkstream().maxlen(MAX_QUEUED).approximateTrimming();
    Map<byte[], byte[]> body = Collections.singletonMap(FIELD, report.encode());
    return connection
        .call(redis -> redis.xadd(connection.perShardKey(KEY), capped, body))
        .thenAccept(id -> {});
  }

  /**
   * Removes and returns one shard's reports. Each report is re-dated by this process's clock and
   * the time it has waited, so a wrong clock in a client does no harm.
   */
  public static CompletableFuture<List<KeyCounts>> take(
      ShardConnection connection, Executor decoder) {
    return TAKE.<List<List<Object>>>run(
            connection, ScriptOutputType.MULTI, connection.perShardKey(KEY), TTL.toMillis())
        .thenCompose(
            reports -> {
              long now = System.currentTimeMillis();
              return reports.isEmpty()
                  ? completedFuture(List.of())
                  : supplyAsync(
                      () ->
                          reports.stream()
                              .map(
                                  each ->
                                      KeyCounts.decode((byte[]) each.get(1))
                                          .endingAt(now - (Long) each.get(0)))
                              .toList(),
                      decoder);
            });
  }
}
