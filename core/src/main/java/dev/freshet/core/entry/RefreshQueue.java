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
 * The keys of one cache that were cached when they changed, and wait for a warmer. It is a set, so
 * a row that changes often is loaded once. Losing a key only costs its next reader a load.
 */
public final class RefreshQueue {
  private static final int MOST_WAITING = 100_000;
  private static final int MOST_PER_CALL = 1_000;
  private static final Duration LIFE = Duration.ofMinutes(1);
  private static final LuaScript OFFER = LuaScript.load(RefreshQueue.class, "offer-refreshes.lua");

  private final ShardRouter shards;
  private final byte[] key;

  /** Connects to nothing. */
  public RefreshQueue(ShardRouter shards, Fingerprint cache) {
    this.shards = shards;
    this.key = shards.sharedKey("refresh:" + cache);
  }

  /** Adds keys; false if some were dropped because too many wait. */
  public CompletableFuture<Boolean> offer(List<EntryName> names) {
    CompletableFuture<Boolean> all = completedFuture(true);
    for (int from = 0; from < names.size(); from += MOST_PER_CALL) {
      List<Object> arguments = new ArrayList<>(List.of(MOST_WAITING, LIFE.toMillis()));
      arguments.addAll(names.subList(from, Math.min(names.size(), from + MOST_PER_CALL)));
      CompletableFuture<Boolean> added =
          shards.ask(
              key, link -> OFFER.run(link, ScriptOutputType.BOOLEAN, key, arguments.toArray()));
      all = all.thenCombine(added, Boolean::logicalAnd);
    }
    return all;
  }

  /** Removes and returns some keys. */
  public CompletableFuture<List<EntryName>> take(int most) {
    return shards
        .ask(key, link -> link.call(redis -> redis.spop(key, most)))
        .thenApply(
            names -> names.stream().map(name -> new EntryName(new String(name, UTF_8))).toList());
  }
}
