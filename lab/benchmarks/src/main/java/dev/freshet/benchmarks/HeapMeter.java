package dev.freshet.benchmarks;

import java.lang.management.ManagementFactory;

/** Weighs this JVM. */
final class HeapMeter {
  private HeapMeter() {}

  static double liveMegabytes() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
  }
}
