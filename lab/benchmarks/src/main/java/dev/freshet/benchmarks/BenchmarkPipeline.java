package dev.freshet.benchmarks;

import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.Database;

/**
 * A running pipeline that captures the table {@code item} on its own database server.
 *
 * @param keyPrefix the part of a row's Redis key that comes before the id
 * @param spins whether the pipeline uses much of a core when idle, and so is frozen while it is not
 *     being measured
 */
record BenchmarkPipeline(
    String name, ChildProcess process, Database database, String keyPrefix, boolean spins) {
  void resume() {
    if (spins) {
      process.signal("CONT");
    }
  }

  void suspend() {
    if (spins) {
      process.signal("STOP");
    }
  }
}
