package dev.freshet.core.entry;

import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Script;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * Entries without a TTL, which stay behind after a flush or a change of their cache's definition.
 */
public final class Leftovers {
  private static final Script SWEEP = Script.load(Leftovers.class, "sweep.lua");

  private Leftovers() {}

  /** Deletes a key if it is such an entry by the mark of its shard, and returns whether it was. */
  public static CompletableFuture<Boolean> sweep(Link link, byte[] key, Mark mark) {
    byte[] generation =
        mark.generation() == Mark.NO_GENERATION
            ? new byte[0]
            : ByteBuffer.allocate(Long.BYTES).putLong(mark.generation()).array();
    return SWEEP.runMerged(link, key, (Object) generation);
  }
}
