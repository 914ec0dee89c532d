package dev.freshet.benchmarks;

import java.lang.management.ManagementFactory;

/** Measures this JVM's heap after a garbage collection. */
final class HeapMeter {
  private HeapMeter() {}

  static double liveMegabytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
  }
}
