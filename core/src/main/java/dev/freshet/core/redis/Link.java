package dev.freshet.core.redis;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.groupingBy;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.cluster.SlotHash;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * One connection to one shard. It never reconnects, so everything learned through it is about one
 * run of one server, and whoever keeps such knowledge drops it with the link (rules 3 and 5).
 */
public final class Link {
  private static final int MOST_KEYS_PER_COMMAND = 1_000;

  private final Shard shard;
  private final byte[] markKey;
  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final Runnable onDoubt;
  private final AtomicBoolean closed = new AtomicBoolean();

  Link(
      String deployment,
      Shard shard,
      StatefulRedisConnection<byte[], byte[]> connection,
      Runnable onDoubt) {
    this.shard = shard;
    this.markKey = shard.markKey(deployment);
    this.connection = connection;
    this.onDoubt = onDoubt;
  }

  /** Returns the shard at the other end. */
  public Shard shard() {
    return shard;
  }

  /** Returns the key of the shard's mark. */
  public byte[] markKey() {
    return markKey.clone();
  }

  /** Sends a command. Commands sent by one thread run in the order sent. */
  public <T> CompletableFuture<T> call(
      Function<RedisAsyncCommands<byte[], byte[]>, RedisFuture<T>> command) {
    try {
      return command
          .apply(connection.async())
          .toCompletableFuture()
          .whenComplete(
              (reply, failure) -> {
                if (failure != null) {
                  notice(failure);
                }
              });
    } catch (RedisException e) {
      return failedFuture(e);
    }
  }

  /**
   * Deletes keys of this shard, in as few commands as it allows, all sent before any is awaited.
   */
  public CompletableFuture<Void> unlink(List<byte[]> keys) {
    Collection<List<byte[]>> groups =
        shard.isClustered()
            ? keys.stream().collect(groupingBy(key -> SlotHash.getSlot(key))).values()
            : List.of(keys);
    List<CompletableFuture<?>> replies = new ArrayList<>();
    for (List<byte[]> group : groups) {
      for (int from = 0; from < group.size(); from += MOST_KEYS_PER_COMMAND) {
        byte[][] batch =
            group
                .subList(from, Math.min(group.size(), from + MOST_KEYS_PER_COMMAND))
                .toArray(byte[][]::new);
        replies.add(call(redis -> redis.unlink(batch)));
      }
    }
    return CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new));
  }

  /** Whether commands can still be sent. */
  public boolean isOpen() {
    return !closed.get() && connection.isOpen();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nothing depends on when the socket closes.
  void close() {
    if (closed.compareAndSet(false, true)) {
      connection.closeAsync();
    }
  }

  private void notice(Throwable failure) {
    String reply =
        failure instanceof RedisCommandExecutionException
            ? String.valueOf(failure.getMessage())
            : null;
    if (reply == null || reply.startsWith("READONLY")) {
      // The connection may be half open, or its server is no longer the primary.
      close();
      onDoubt.run();
    } else if (reply.startsWith("MOVED") || reply.startsWith("CLUSTERDOWN")) {
      onDoubt.run();
    }
  }
}
