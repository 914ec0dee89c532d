package dev.freshet.core.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.groupingBy;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.TrackingArgs;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.protocol.ProtocolVersion;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection to one shard. It never reconnects, so everything learned through it is about one
 * run of one server, and whoever keeps such knowledge drops it with the link (rules 3 and 5).
 */
public final class ShardConnection {
  private static final int MOST_KEYS_PER_COMMAND = 1_000;
  private static final CommandBatcher.CommandKind<byte[], byte @Nullable []> READ =
      ShardConnection::read;

  private final String deployment;
  private final Shard shard;
  private final boolean proved;
  private final byte[] markKey;
  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final CommandBatcher batcher;
  private final Runnable onDoubt;
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile @Nullable KeyTracker tracking;

  private ShardConnection(
      String deployment,
      Shard shard,
      boolean proved,
      RedisConnector.RedisChannel line,
      Runnable onDoubt) {
    this.proved = proved;
    this.deployment = deployment;
    this.shard = shard;
    this.markKey = shard.markKey(deployment);
    this.connection = line.connection();
    this.batcher =
        new CommandBatcher(connection, line.networkThread(), !shard.isClustered(), this::notice);
    this.onDoubt = onDoubt;
  }

  static ShardConnection over(
      RedisConnector.RedisChannel line,
      String deployment,
      Shard shard,
      boolean proved,
      Runnable onDoubt) {
    ShardConnection link = new ShardConnection(deployment, shard, proved, line, onDoubt);
    line.connection()
        .addListener(
            new RedisConnectionStateListener() {
              @Override
              public void onRedisDisconnected(RedisChannelHandler<?, ?> connection) {
                link.close();
              }
            });
    return link;
  }

  /** Returns the shard at the other end. */
  public Shard shard() {
    return shard;
  }

  /** False if the other end {@linkplain SlotMap#unproved may be a proxy}. */
  public boolean isProved() {
    return proved;
  }

  /** Returns the key of the shard's mark. */
  public byte[] markKey() {
    return markKey.clone();
  }

  /** Returns a key that each shard has one of. */
  public byte[] ownKey(String purpose) {
    return (deployment + "::" + purpose + shard.hashTag()).getBytes(UTF_8);
  }

  /** Sends a command. Commands run in the order of these calls, whichever threads made them. */
  public <T> CompletableFuture<T> call(
      Function<RedisAsyncCommands<byte[], byte[]>, RedisFuture<T>> command) {
    return batcher.add(
        (redis, only) -> command.apply(redis).thenApply(Collections::singletonList),
        command,
        /* sociable= */ false);
  }

  /** Reads a key, in order with every other command, and together with concurrent reads. */
  public CompletableFuture<byte @Nullable []> get(byte[] key) {
    return batcher.add(READ, key, /* sociable= */ true);
  }

  /** Returns null unless the server tells this link when keys that it has read change. */
  public @Nullable KeyTracker tracking() {
    return tracking;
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

  CommandBatcher batcher() {
    return batcher;
  }

  /** Asks the server to track what this link reads. One that will not leaves it a plain link. */
  CompletableFuture<ShardConnection> track() {
    // Over RESP2 the command succeeds, and nothing is ever pushed.
    if (((StatefulRedisConnectionImpl<?, ?>) connection)
            .getConnectionState()
            .getNegotiatedProtocolVersion()
        != ProtocolVersion.RESP3) {
      return completedFuture(this);
    }
    KeyTracker pushes = new KeyTracker();
    connection.addListener(pushes::onPush);
    return call(redis -> redis.clientTracking(TrackingArgs.Builder.enabled()))
        .handle(
            (ok, failure) -> {
              if (failure == null) {
                tracking = pushes;
              } else if (!RedisErrors.isRefusal(failure)) {
                close();
                throw new CompletionException(failure);
              }
              return this;
            });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nothing depends on when the socket closes.
  void close() {
    if (closed.compareAndSet(false, true)) {
      Optional.ofNullable(tracking).ifPresent(KeyTracker::tellAll);
      if (!((RedisChannelHandler<?, ?>) connection).isClosed()) {
        connection.closeAsync();
      }
    }
  }

  private void notice(Throwable failure) {
    if (!RedisErrors.isError(failure) || RedisErrors.isError(failure, "READONLY")) {
      // The connection may be half open, or its server is no longer the primary.
      close();
      onDoubt.run();
    } else if (RedisErrors.isError(failure, "MOVED")
        || RedisErrors.isError(failure, "CLUSTERDOWN")) {
      onDoubt.run();
    }
  }

  private static CompletionStage<List<byte @Nullable []>> read(
      RedisAsyncCommands<byte[], byte[]> redis, List<byte[]> keys) {
    return keys.size() == 1
        ? redis.get(keys.get(0)).thenApply(Collections::singletonList)
        : redis.dispatch(
            CommandType.MGET,
            new ValueListOutput<>(ByteArrayCodec.INSTANCE),
            new CommandArgs<>(ByteArrayCodec.INSTANCE).addKeys(keys));
  }
}
