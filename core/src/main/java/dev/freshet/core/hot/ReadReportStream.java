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
 * The read counts that clients have sent, in a capped stream on each shard. Only a detector creates
 * the streams, so without one nothing piles up.
 */
public final class ReadReportStream {
  private static final String KEY = "counts";
  private static final byte[] FIELD = {'r'};
  private static final int MOST_WAITING = 500;
  private static final Duration LIFE = Duration.ofMinutes(1);
  private static final LuaScript TAKE = LuaScript.load(ReadReportStream.class, "take-reports.lua");

  private ReadReportStream() {}

  /** Adds a report, in place of the oldest if too many wait. */
  public static CompletableFuture<Void> append(ShardConnection link, KeyCounts report) {
    XAddArgs capped = new XAddArgs().nomkstream().maxlen(MOST_WAITING).approximateTrimming();
    Map<byte[], byte[]> body = Collections.singletonMap(FIELD, report.encode());
    return link.call(redis -> redis.xadd(link.ownKey(KEY), capped, body)).thenAccept(id -> {});
  }

  /**
   * Removes and returns the reports that wait on one shard. They are dated by this process's clock,
   * so a client's may be wrong by any amount.
   */
  public static CompletableFuture<List<KeyCounts>> take(ShardConnection link, Executor decoder) {
    return TAKE.<List<List<Object>>>run(
            link, ScriptOutputType.MULTI, link.ownKey(KEY), LIFE.toMillis())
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
