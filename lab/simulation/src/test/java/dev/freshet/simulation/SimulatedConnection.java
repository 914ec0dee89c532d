package dev.freshet.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.ConnectionState;
import io.lettuce.core.RedisChannelWriter;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.StatefulRedisConnectionImpl;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.push.PushListener;
import io.lettuce.core.api.push.PushMessage;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.ConnectionFacade;
import io.lettuce.core.protocol.ProtocolVersion;
import io.lettuce.core.protocol.PushHandler;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.protocol.RedisStateMachine;
import io.lettuce.core.resource.ClientResources;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * The simulated network under a real Lettuce connection: an ordered channel in each direction, and
 * a command timeout.
 */
final class SimulatedConnection implements RedisChannelWriter, PushHandler {
  static final Duration TIMEOUT = Duration.ofMillis(250);

  private static final ClientResources RESOURCES = ClientResources.create();
  private static final ClientOptions OPTIONS = ClientOptions.create();

  private final SimulatedWorld world;
  private final SimulatedRedisServer server;
  private final Executor requests;
  private final Executor replies;
  private final List<PushListener> listeners = new ArrayList<>();
  private final Set<RedisCommand<?, ?, ?>> unanswered = new LinkedHashSet<>();
  private final RedisStateMachine decoder = new RedisStateMachine();
  private final Connection connection;
  private boolean silent;
  private boolean closed;

  private record Push(String getType, List<Object> getContent) implements PushMessage {
    @Override
    public List<Object> getContent(Function<ByteBuffer, Object> decode) {
      return getContent;
    }
  }

  private static final class Connection extends StatefulRedisConnectionImpl<byte[], byte[]> {
    private final List<RedisConnectionStateListener> watchers = new ArrayList<>();

    Connection(SimulatedConnection transport) {
      super(transport, transport, ByteArrayCodec.INSTANCE, TIMEOUT);
      setOptions(OPTIONS);
    }

    @Override
    public void addListener(RedisConnectionStateListener watcher) {
      watchers.add(watcher);
    }

    @Override
    protected RedisCommands<byte[], byte[]> newRedisSyncCommandsImpl() {
      return null;
    }

    @Override
    public ConnectionState getConnectionState() {
      return new ConnectionState() {
        @Override
        public ProtocolVersion getNegotiatedProtocolVersion() {
          return ProtocolVersion.RESP3;
        }
      };
    }
  }

  SimulatedConnection(SimulatedWorld world, SimulatedRedisServer server) {
    this.world = world;
    this.server = server;
    this.requests = world.orderedChannel();
    this.replies = world.orderedChannel();
    this.connection = new Connection(this);
  }

  StatefulRedisConnection<byte[], byte[]> connection() {
    return connection;
  }

  /** Drops everything that is sent from now on, without telling either end. */
  void silence() {
    silent = true;
  }

  /**
   * Breaks the connection. The client learns of the break after the replies that are already on
   * their way.
   */
  void cut() {
    silence();
    replies.execute(
        () -> connection.watchers.forEach(watcher -> watcher.onRedisDisconnected(connection)));
  }

  void push(String key) {
    Push push =
        new Push(
            "invalidate",
            List.of("invalidate", List.of(ByteBuffer.wrap(key.getBytes(ISO_8859_1)))));
    toClient(() -> listeners.forEach(listener -> listener.onPushMessage(push)));
  }

  @Override
  public <K, V, T> RedisCommand<K, V, T> write(RedisCommand<K, V, T> command) {
    if (closed) {
      command.completeExceptionally(new RedisException("closed"));
      return command;
    }
    unanswered.add(command);
    world.schedule(
        TIMEOUT,
        () -> {
          if (unanswered.remove(command)) {
            command.completeExceptionally(new RedisCommandTimeoutException("timed out"));
          }
        });
    // The request reaches the server even if the client has already timed out.
    requests.execute(
        () -> {
          if (!silent) {
            Object reply = server.serve(this, wordsOf(command));
            toClient(() -> answer(command, reply));
          }
        });
    return command;
  }

  @Override
  public <K, V> Collection<RedisCommand<K, V, ?>> write(
      Collection<? extends RedisCommand<K, V, ?>> commands) {
    return commands.stream().<RedisCommand<K, V, ?>>map(this::write).toList();
  }

  @Override
  public void close() {
    closed = true;
    List<RedisCommand<?, ?, ?>> lost = List.copyOf(unanswered);
    unanswered.clear();
    lost.forEach(command -> command.completeExceptionally(new RedisException("closed")));
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    world.schedule(Duration.ZERO, this::close);
    return completedFuture(null);
  }

  @Override
  public void setConnectionFacade(ConnectionFacade facade) {}

  @Override
  public void setAutoFlushCommands(boolean autoFlush) {}

  @Override
  public void flushCommands() {}

  @Override
  public ClientResources getClientResources() {
    return RESOURCES;
  }

  @Override
  public void addListener(PushListener listener) {
    listeners.add(listener);
  }

  @Override
  public void removeListener(PushListener listener) {
    listeners.remove(listener);
  }

  @Override
  public Collection<PushListener> getPushListeners() {
    return listeners;
  }

  private void toClient(Runnable arrival) {
    if (!silent) {
      replies.execute(
          () -> {
            if (!closed) {
              arrival.run();
            }
          });
    }
  }

  private void answer(RedisCommand<?, ?, ?> command, Object reply) {
    if (unanswered.remove(command)) {
      decoder.decode(
          Unpooled.wrappedBuffer(encode(reply).getBytes(ISO_8859_1)), command.getOutput());
      command.complete();
    }
  }

  private static List<String> wordsOf(RedisCommand<?, ?, ?> command) {
    ByteBuf buffer = Unpooled.buffer();
    command.encode(buffer);
    String request = buffer.toString(ISO_8859_1);
    List<String> words = new ArrayList<>();
    for (int at = request.indexOf('$'); at < request.length(); ) {
      int from = request.indexOf('\n', at) + 1;
      int to = from + Integer.parseInt(request, at + 1, from - 2, 10);
      words.add(request.substring(from, to));
      at = to + 2;
    }
    return words;
  }

  private static String encode(Object reply) {
    if (reply instanceof List<?> list) {
      return "*"
          + list.size()
          + "\r\n"
          + list.stream().map(SimulatedConnection::encode).collect(joining());
    } else if (reply instanceof String text) {
      return "$" + text.length() + "\r\n" + text + "\r\n";
    } else if (reply instanceof Exception error) {
      return "-" + error.getMessage() + "\r\n";
    }
    return reply == null ? "$-1\r\n" : ":" + reply + "\r\n";
  }
}
