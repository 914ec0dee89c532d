package dev.freshet.sandbox;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/**
 * Passes loopback connections on to a port, and can cut them, slow them or let them fall silent.
 */
public final class TcpProxy implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ServerSocket listener;
  private final Set<Pair> pairs = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newCachedThreadPool(TcpProxy::daemon);
  private volatile int target;
  private volatile boolean refusing;
  private volatile long nanosPerByte;
  private volatile Duration delay = Duration.ZERO;

  /** Listens on a free port. */
  public TcpProxy(int target) {
    this.target = target;
    try {
      this.listener = new ServerSocket(PortAllocator.next(), 200, LOOPBACK);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    threads.execute(this::accept);
  }

  /** Returns the port for clients. */
  public int port() {
    return listener.getLocalPort();
  }

  /** Sends new connections to another port. */
  public void pointTo(int port) {
    target = port;
  }

  /** Ends every connection, and until it is mended, each new one. */
  public void cut() {
    refusing = true;
    pairs.forEach(Pair::close);
  }

  /** Until it is mended, holds back all that arrives for so long. */
  public void slow(Duration time) {
    delay = time;
  }

  /** From now on, lets each connection carry only so much in each direction. */
  public void limit(long bytesPerSecond) {
    nanosPerByte = Duration.ofSeconds(1).toNanos() / bytesPerSecond;
  }

  /** For good, loses all that is sent on the present connections, even their end. New ones work. */
  public void silence() {
    pairs.forEach(pair -> pair.silent = true);
  }

  /** Ends a cut or a slowness. */
  public void mend() {
    refusing = false;
    delay = Duration.ZERO;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    cut();
    threads.shutdown();
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        Pair pair = new Pair(listener.accept());
        threads.execute(pair::open);
      } catch (IOException closed) {
        // The loop finds that out.
      }
    }
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "tcp-proxy");
    thread.setDaemon(true);
    return thread;
  }

  private final class Pair {
    private final Socket client;
    private final Socket server = new Socket();
    private volatile boolean silent;

    Pair(Socket client) {
      this.client = client;
    }

    void open() {
      pairs.add(this);
      try {
        if (refusing) {
          throw new IOException("cut");
        }
        server.connect(new InetSocketAddress(LOOPBACK, target));
      } catch (IOException refused) {
        close();
        return;
      }
      threads.execute(() -> pass(server, client));
      pass(client, server);
    }

    void close() {
      pairs.remove(this);
      try (client;
          server) {
        silent = true;
      } catch (IOException alreadyBroken) {
        // It is closed all the same.
      }
    }

    private void pass(Socket from, Socket to) {
      byte[] bytes = new byte[1 << 16];
      try (from) {
        to.setTcpNoDelay(true);
        for (int count; (count = from.getInputStream().read(bytes)) >= 0; ) {
          LockSupport.parkNanos(delay.toNanos() + count * nanosPerByte);
          if (!silent) {
            to.getOutputStream().write(bytes, 0, count);
          }
        }
      } catch (IOException ended) {
        // A reset ends a connection as well as a close does.
      }
      if (!silent || to.isClosed()) {
        close();
      }
    }
  }
}
