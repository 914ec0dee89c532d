package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The keys of one {@code on-change: refresh} cache that were cached when they changed. The
 * invalidator adds keys, and a warmer takes and reloads them. No method blocks.
 *
 * <p>The queue is a Redis set, so a row that changes often is queued only once. If a key is lost
 * from the queue, its next reader simply loads it.
 */
public final class RefreshQueue {
  private static final int MAX_QUEUED = 100_000;
  private static final int MAX_PER_CALL = 1_000;
  private static final Duration TTL = Duration.ofMinutes(1);
  private static final LuaScript OFFER = LuaScript.load(RefreshQueue.class, "offer-refreshes.lua");

  private final ShardRouter shards;
  private final byte[] key;

  /** Does not connect to Redis. */
  public RefreshQueue(ShardRouter shards, Fingerprint cache) {
    this.shards = shards;
    this.key = shards.sharedKey("refresh:" + cache);
  }

  /** Adds keys; false if some were dropped because the queue is full. */
  public CompletableFuture<Boolean> offer(List<EntryName> names) {
    CompletableFuture<Boolean> all = completedFuture(true);
    for (int from = 0; from < names.size(); from += MAX_PER_CALL) {
      List<Object> arguments = new ArrayList<>(List.of(MAX_QUEUED, TTL.toMillis()));
      arguments.addAll(names.subList(from, Math.min(names.size(), from + MAX_PER_CALL)));
      CompletableFuture<Boolean> added =
          shards.ask(
              key,
              connection ->
                  OFFER.run(connection, ScriptOutputType.BOOLEAN, key, arguments.toArray()));
      all = all.thenCombine(added, Boolean::logicalAnd);
    }
    return all;
  }

  /** Removes and returns up to {@code limit} keys, in no particular order. */
  public CompletableFuture<List<EntryName>> take(int limit) {
    return shards
        .ask(key, connection -> connection.call(redis -> redis.spop(key, limit)))
        .thenApply(
            names -> names.stream().map(name -> new EntryName(new String(name, UTF_8))).toList());
  }
}
