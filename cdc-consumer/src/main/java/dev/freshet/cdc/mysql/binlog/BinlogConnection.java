package dev.freshet.cdc.mysql.binlog;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * The connection on which the server sends its binlog. It is used once, and never reconnects.
 *
 * <p>Debezium's binlog client logs in and asks for the log. Its own reading loop is never reached,
 * because that decodes every table's rows and goes on after an event that it could not decode.
 */
public final class BinlogConnection implements AutoCloseable {
  /** The library logs through the JDK, which forgets a logger that nobody holds. */
  private static final List<Logger> LIBRARY_LOGS =
      List.of(
          Logger.getLogger("com.github.shyiko"), Logger.getLogger(BinlogClient.class.getName()));

  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);

  /** Below this, MariaDB replaces its GTID events, which tell of XA transactions. */
  private static final int MARIADB_UNDERSTANDS_GTIDS = 4;

  private final Socket socket = new Socket();
  private final BinlogClient client;

  /** Connects to nothing yet. */
  public BinlogConnection(String host, int port, String user, String password, BinlogTls tls) {
    LIBRARY_LOGS.forEach(log -> log.setLevel(Level.OFF));
    client = new BinlogClient(host, port, user, password);
    client.setSocketFactory(() -> socket);
    client.setConnectTimeout(CONNECT_TIMEOUT.toMillis());
    client.setKeepAlive(false);
    client.setSSLMode(tls.libraryMode());
    client.setSslSocketFactory(plain -> tls.secure(plain, host));
    client.setMariaDbSlaveCapability(MARIADB_UNDERSTANDS_GTIDS);
    // Two readers with one id would end each other's connections.
    client.setServerId(new SecureRandom().nextInt(1 << 24, Integer.MAX_VALUE));
  }

  /** Reads from the parser's position on, until that fails or this is closed. It always throws. */
  public void read(BinlogEventParser parser) throws IOException {
    client.setBinlogFilename(parser.position().file());
    client.setBinlogPosition(parser.position().offset());
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onConnect(BinaryLogClient connected) {
            parseAll(new MySqlPacketStream(client.input()), parser);
          }
        });
    client.connect();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }

  private static void parseAll(MySqlPacketStream packets, BinlogEventParser parser) {
    try {
      while (true) {
        packets.awaitEvent();
        parser.parseNext(packets);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw new CancellationException("The cdc-consumer is stopping");
    }
  }

  private static final class BinlogClient extends BinaryLogClient {
    BinlogClient(String host, int port, String user, String password) {
      super(host, port, user, password);
    }

    InputStream input() {
      return channel.getInputStream();
    }
  }
}
