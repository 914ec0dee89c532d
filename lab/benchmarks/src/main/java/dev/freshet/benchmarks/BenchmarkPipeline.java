package dev.freshet.benchmarks;

import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.Database;

/**
 * A running pipeline that follows the table {@code item} of a database server of its own.
 *
 * @param keyPrefix the Redis key of a row, up to its id
 * @param spins whether it takes much of a core when idle, and so is frozen between its turns
 */
record BenchmarkPipeline(
    String name, ChildProcess process, Database database, String keyPrefix, boolean spins) {
  void beginTurn() {
    if (spins) {
      process.signal("CONT");
    }
  }

  void endTurn() {
    if (spins) {
      process.signal("STOP");
    }
  }
}
