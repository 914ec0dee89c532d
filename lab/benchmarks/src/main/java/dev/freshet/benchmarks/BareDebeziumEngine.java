package dev.freshet.benchmarks;

import java.util.concurrent.atomic.AtomicLong;

/** Runs Debezium's engine alone, and only prints how many changes it has read. */
public final class BareDebeziumEngine {
  static final String NAME = "bare";

  private BareDebeziumEngine() {}

  /** Takes the arguments of {@link TunedPipeline}, and runs until it is killed. */
  public static void main(String[] arguments) {
    AtomicLong count = new AtomicLong();
    DebeziumEngineFactory.tuned(
            NAME,
            arguments[0],
            Integer.parseInt(arguments[3]),
            ids -> System.out.print(line(count.addAndGet(ids.size()))))
        .run();
  }

  static String line(long changes) {
    return "Read " + changes + " changes\n";
  }
}
