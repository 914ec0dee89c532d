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
 * One shard's queue of keys that {@code evict} rules delete a second time: a sorted set, scored by
 * when each key is due. The second delete is needed because the program that owns a key may read
 * the row before a change, and store the old value after the first delete.
 *
 * <p>The invalidator adds keys, and its {@code EvictRuleWorker} deletes those that are due. No
 * method blocks.
 */
public final class DelayedDeleteQueue {
  private static final String PURPOSE = "again";

  private static final int MAX_QUEUED = 1_000_000;
  private static final int MAX_PER_CALL = 1_000;
  private static final LuaScript ADD = LuaScript.load(DelayedDeleteQueue.class, "add.lua");
  private static final LuaScript DONE = LuaScript.load(DelayedDeleteQueue.class, "done.lua");

  private final ShardConnection connection;
  private final byte[] queue;

  /** Sends nothing to Redis. */
  public DelayedDeleteQueue(ShardConnection connection) {
    this.connection = connection;
    this.queue = connection.perShardKey(PURPOSE);
  }

  /**
   * Adds keys, or reschedules those already queued. The result is false if some were dropped
   * because the queue is full.
   */
  public CompletableFuture<Boolean> add(List<byte[]> keys, long dueAt) {
    CompletableFuture<Boolean> all = completedFuture(true);
    for (int from = 0; from < keys.size(); from += MAX_PER_CALL) {
      List<byte[]> some = keys.subList(from, Math.min(keys.size(), from + MAX_PER_CALL));
      Object[] arguments = Stream.concat(Stream.of(MAX_QUEUED, dueAt), some.stream()).toArray();
      all =
          all.thenCombine(
              ADD.<Boolean>run(connection, ScriptOutputType.BOOLEAN, queue, arguments),
              Boolean::logicalAnd);
    }
    return all;
  }

  /**
   * Deletes a batch of the keys that are due, and only then removes them from the queue. Returns
   * how many keys the batch had.
   */
  public CompletableFuture<Integer> deleteDue(ShardRouter shards, long now) {
    ZRange.ByScore due = ZRange.byScore(0, (double) now).limit(0, MAX_PER_CALL);
    return connection
        .call(redis -> redis.zrange(queue, due))
        .thenCompose(
            keys ->
                keys.isEmpty()
                    ? completedFuture(0)
                    : shards
                        .unlink(keys)
                        .thenCompose(
                            deleted ->
                                DONE.run(
                                    connection,
                                    ScriptOutputType.BOOLEAN,
                                    queue,
                                    Stream.concat(Stream.of(now), keys.stream()).toArray()))
                        .thenApply(forgotten -> keys.size()));
  }
}
