package dev.freshet.benchmarks;

import java.util.concurrent.atomic.AtomicLong;

/** The limit for a pipeline on Debezium: the engine alone, which prints its count of changes. */
public final class BareEngine {
  static final String NAME = "bare";

  private BareEngine() {}

  /** Takes the JDBC URL, and runs until it is killed. */
  public static void main(String[] arguments) {
    AtomicLong count = new AtomicLong();
    Engines.tuned(
            NAME, arguments[0], 10, ids -> System.out.print(line(count.addAndGet(ids.size()))))
        .run();
  }

  static String line(long changes) {
    return "Read " + changes + " changes\n";
  }
}
