package dev.freshet.demo;

import java.util.List;

/** The steps that the demo runs once its servers are up. */
interface DemoScript {
  /** Runs the steps, and returns commands that the user can try afterwards. */
  List<String> run() throws Exception;

  /** Starts any activity that continues while the demo stays up. Closing the result stops it. */
  default AutoCloseable startBackgroundTraffic() {
    return () -> {};
  }
}
