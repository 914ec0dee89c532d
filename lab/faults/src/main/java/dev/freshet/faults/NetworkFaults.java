package dev.freshet.faults;

import dev.freshet.sandbox.TcpProxy;
import java.time.Duration;

/** Network faults, which apply to any server that is behind a {@link TcpProxy}. */
final class NetworkFaults {
  private static final Duration ONE_WAY_DELAY = Duration.ofMillis(150);

  private NetworkFaults() {}

  static void cut(TcpProxy proxy) {
    proxy.cut();
    Waits.sleep(Waits.FAULT_DURATION);
    proxy.restore();
  }

  static void slow(TcpProxy proxy) {
    proxy.slow(ONE_WAY_DELAY);
    Waits.sleep(Waits.FAULT_DURATION);
    proxy.restore();
  }
}
