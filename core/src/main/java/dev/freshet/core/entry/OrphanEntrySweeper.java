package dev.freshet.core.entry;

import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * Deletes orphans for the warmer's sweep job. An orphan is an entry without a TTL that a flush, or
 * a change of its cache's definition, has left behind. Redis would never expire it.
 */
public final class OrphanEntrySweeper {
  private static final LuaScript SWEEP = LuaScript.load(OrphanEntrySweeper.class, "sweep.lua");

  private OrphanEntrySweeper() {}

  /**
   * Deletes a key if it holds an orphan, judged by the mark of the key's shard. The result is true
   * if the key was deleted.
   */
  public static CompletableFuture<Boolean> sweep(
      ShardConnection connection, byte[] key, Mark mark) {
    byte[] generation =
        mark.generation() == Mark.NO_GENERATION
            ? new byte[0]
            : ByteBuffer.allocate(Long.BYTES).putLong(mark.generation()).array();
    return SWEEP.runMerged(connection, key, (Object) generation);
  }
}
