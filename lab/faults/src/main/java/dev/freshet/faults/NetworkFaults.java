package dev.freshet.faults;

import dev.freshet.sandbox.TcpProxy;
import java.time.Duration;

/** Network faults, which apply to any server that is behind a {@link TcpProxy}. */
final class NetworkFaults {
  private static final Duration EACH_WAY = Duration.ofMillis(150);

  private NetworkFaults() {}

  static void cut(TcpProxy proxy) {
    proxy.cut();
    Waits.rest(Waits.HOLD);
    proxy.mend();
  }

  static void slow(TcpProxy proxy) {
    proxy.slow(EACH_WAY);
    Waits.rest(Waits.HOLD);
    proxy.mend();
  }
}
