package dev.freshet.core.entry;

import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.ShardConnection;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * Entries without a TTL, which stay behind after a flush or a change of their cache's definition.
 */
public final class OrphanEntrySweeper {
  private static final LuaScript SWEEP = LuaScript.load(OrphanEntrySweeper.class, "sweep.lua");

  private OrphanEntrySweeper() {}

  /** Deletes a key if it is such an entry by the mark of its shard, and returns whether it was. */
  public static CompletableFuture<Boolean> sweep(ShardConnection link, byte[] key, Mark mark) {
    byte[] generation =
        mark.generation() == Mark.NO_GENERATION
            ? new byte[0]
            : ByteBuffer.allocate(Long.BYTES).putLong(mark.generation()).array();
    return SWEEP.runMerged(link, key, (Object) generation);
  }
}
