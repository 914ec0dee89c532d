package dev.freshet.cdc.postgres;

import dev.freshet.core.settings.DeploymentSettings;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import javax.net.SocketFactory;

/**
 * Lets the log connection wait for data. The driver looks for it with a timeout of a millisecond,
 * and after five such looks Debezium sleeps. Here one look outlasts the pause between two beats, so
 * a change is read as it arrives. Public only so that the driver can create it.
 */
public final class LongPollSocketFactory extends SocketFactory {
  /** A reader that is being closed may take this long to notice. */
  private static final int LOOK_MILLIS = 2 * (int) DeploymentSettings.BEAT.toMillis();

  @Override
  public Socket createSocket() {
    return new Socket() {
      @Override
      public synchronized void setSoTimeout(int millis) throws SocketException {
        super.setSoTimeout(millis == 1 ? LOOK_MILLIS : millis);
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw connectedByTheDriver();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw connectedByTheDriver();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
    throw connectedByTheDriver();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
    throw connectedByTheDriver();
  }

  private static UnsupportedOperationException connectedByTheDriver() {
    return new UnsupportedOperationException("The driver connects its sockets itself");
  }
}
