package dev.freshet.faults;

import dev.freshet.sandbox.TcpProxy;
import java.time.Duration;

/** What can happen on the way to any server. */
final class NetworkFaults {
  private static final Duration EACH_WAY = Duration.ofMillis(150);

  private NetworkFaults() {}

  static void cut(TcpProxy way) {
    way.cut();
    Waits.rest(Waits.HOLD);
    way.mend();
  }

  static void slow(TcpProxy way) {
    way.slow(EACH_WAY);
    Waits.rest(Waits.HOLD);
    way.mend();
  }
}
