package dev.freshet.core.redis;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ValueListOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sends one connection's commands in the order in which they were handed in, from whichever
 * threads. Whatever gathers until the connection's network thread comes for it leaves in one write,
 * with neighbouring reads merged into one command. Nothing waits for company: a lone command makes
 * the one hop to that thread which any command makes.
 */
final class Outbox {
  private static final int MOST_PER_WRITE = 512;

  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final Executor networkThread;
  private final boolean mergesReads;
  private final Consumer<Throwable> onFailure;
  private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();

  /** True from when a drain is scheduled until just before it takes its first request. */
  private final AtomicBoolean scheduled = new AtomicBoolean();

  /**
   * Takes over all sending on a connection.
   *
   * @param mergesReads false in a cluster, which refuses a command on keys of different slots
   * @param onFailure hears of a failed command before its caller does
   */
  Outbox(
      StatefulRedisConnection<byte[], byte[]> connection,
      Executor networkThread,
      boolean mergesReads,
      Consumer<Throwable> onFailure) {
    this.connection = connection;
    this.networkThread = networkThread;
    this.mergesReads = mergesReads;
    this.onFailure = onFailure;
    connection.setAutoFlushCommands(false);
  }

  <T> CompletableFuture<T> call(
      Function<RedisAsyncCommands<byte[], byte[]>, RedisFuture<T>> command) {
    Call<T> call = new Call<>(command);
    add(call);
    return call.reply;
  }

  CompletableFuture<byte @Nullable []> get(byte[] key) {
    Get get = new Get(key);
    add(get);
    return get.reply;
  }

  private void add(Request request) {
    waiting.add(request);
    schedule();
  }

  private void schedule() {
    if (scheduled.get() || !scheduled.compareAndSet(false, true)) {
      return;
    }
    try {
      networkThread.execute(this::drain);
    } catch (RejectedExecutionException closed) {
      scheduled.set(false);
      for (Request request = waiting.poll(); request != null; request = waiting.poll()) {
        request.fail(closed);
      }
    }
  }

  /** Runs on the network thread, so its writes are not queued behind one another again. */
  private void drain() {
    scheduled.set(false);
    List<Get> reads = new ArrayList<>();
    for (int taken = 0; taken < MOST_PER_WRITE; taken++) {
      Request request = waiting.poll();
      if (request == null) {
        break;
      }
      if (mergesReads && request instanceof Get get) {
        reads.add(get);
      } else {
        sendAndClear(reads);
        send(request);
      }
    }
    sendAndClear(reads);
    connection.flushCommands();
    if (!waiting.isEmpty()) {
      schedule();
    }
  }

  private void sendAndClear(List<Get> reads) {
    if (!reads.isEmpty()) {
      send(reads.size() == 1 ? reads.get(0) : new MergedGets(List.copyOf(reads)));
      reads.clear();
    }
  }

  private void send(Request request) {
    try {
      request.send(connection.async());
    } catch (RuntimeException e) {
      request.fail(e);
    }
  }

  private interface Request {
    void send(RedisAsyncCommands<byte[], byte[]> redis);

    void fail(Throwable failure);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Either outcome is passed on to the request.
  private <T> void settle(Request request, RedisFuture<T> sent, Consumer<T> onReply) {
    sent.whenComplete(
        (reply, failure) -> {
          if (failure == null) {
            onReply.accept(reply);
          } else {
            onFailure.accept(failure);
            request.fail(failure);
          }
        });
  }

  private class Call<T extends @Nullable Object> implements Request {
    final CompletableFuture<T> reply = new CompletableFuture<>();
    private final Function<RedisAsyncCommands<byte[], byte[]>, RedisFuture<T>> command;

    Call(Function<RedisAsyncCommands<byte[], byte[]>, RedisFuture<T>> command) {
      this.command = command;
    }

    @Override
    public void send(RedisAsyncCommands<byte[], byte[]> redis) {
      settle(this, command.apply(redis), reply::complete);
    }

    @Override
    public void fail(Throwable failure) {
      reply.completeExceptionally(failure);
    }
  }

  private final class Get extends Call<byte @Nullable []> {
    final byte[] key;

    Get(byte[] key) {
      super(redis -> redis.get(key));
      this.key = key;
    }
  }

  private final class MergedGets implements Request {
    private final List<Get> gets;

    MergedGets(List<Get> gets) {
      this.gets = gets;
    }

    @Override
    public void send(RedisAsyncCommands<byte[], byte[]> redis) {
      CommandArgs<byte[], byte[]> keys = new CommandArgs<>(ByteArrayCodec.INSTANCE);
      gets.forEach(get -> keys.addKey(get.key));
      settle(
          this,
          redis.dispatch(CommandType.MGET, new ValueListOutput<>(ByteArrayCodec.INSTANCE), keys),
          values -> {
            for (int i = 0; i < gets.size(); i++) {
              gets.get(i).reply.complete(values.get(i));
            }
          });
    }

    @Override
    public void fail(Throwable failure) {
      gets.forEach(get -> get.fail(failure));
    }
  }
}
