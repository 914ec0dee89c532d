package dev.freshet.core.evict;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.ZRange;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * One shard's queue of keys to delete again: a sorted set, by the time at which each is due. The
 * program that owns a key may have read its row before a change, and stored it after the deletion.
 */
public final class DelayedDeleteQueue {
  private static final String PURPOSE = "again";

  private static final int MOST_WAITING = 1_000_000;
  private static final int MOST_PER_CALL = 1_000;
  private static final LuaScript ADD = LuaScript.load(DelayedDeleteQueue.class, "add.lua");
  private static final LuaScript DONE = LuaScript.load(DelayedDeleteQueue.class, "done.lua");

  private final ShardConnection link;
  private final byte[] queue;

  /** Sends nothing. */
  public DelayedDeleteQueue(ShardConnection link) {
    this.link = link;
    this.queue = link.ownKey(PURPOSE);
  }

  /** Adds keys, or moves them to the new time; false if some were dropped because too many wait. */
  public CompletableFuture<Boolean> add(List<byte[]> keys, long dueAt) {
    CompletableFuture<Boolean> all = completedFuture(true);
    for (int from = 0; from < keys.size(); from += MOST_PER_CALL) {
      List<byte[]> some = keys.subList(from, Math.min(keys.size(), from + MOST_PER_CALL));
      Object[] arguments = Stream.concat(Stream.of(MOST_WAITING, dueAt), some.stream()).toArray();
      all =
          all.thenCombine(
              ADD.<Boolean>run(link, ScriptOutputType.BOOLEAN, queue, arguments),
              Boolean::logicalAnd);
    }
    return all;
  }

  /** Deletes some keys that are due, and only then forgets them. Returns how many. */
  public CompletableFuture<Integer> deleteDue(ShardRouter shards, long now) {
    ZRange.ByScore due = ZRange.byScore(0, (double) now).limit(0, MOST_PER_CALL);
    return link.call(redis -> redis.zrange(queue, due))
        .thenCompose(
            keys ->
                keys.isEmpty()
                    ? completedFuture(0)
                    : shards
                        .unlink(keys)
                        .thenCompose(
                            deleted ->
                                DONE.run(
                                    link,
                                    ScriptOutputType.BOOLEAN,
                                    queue,
                                    Stream.concat(Stream.of(now), keys.stream()).toArray()))
                        .thenApply(forgotten -> keys.size()));
  }
}
