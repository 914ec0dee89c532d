package dev.freshet.benchmarks;

import dev.freshet.sandbox.ChildProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Measures the memory and CPU time of other processes. Memory can be measured only on Linux. */
final class ProcessMeter {
  private ProcessMeter() {}

  static double peakMegabytes(ChildProcess process) {
    try (Stream<String> lines = Files.lines(Path.of("/proc/" + process.pid() + "/status"))) {
      return Long.parseLong(
              lines
                  .filter(line -> line.startsWith("VmHWM:"))
                  .findAny()
                  .orElseThrow()
                  .replaceAll("\\D", ""))
          * 1024
          / 1e6;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the total CPU time of those processes that are still running. */
  static double cpuSeconds(List<Long> pids) {
    return pids.stream()
            .flatMap(pid -> ProcessHandle.of(pid).stream())
            .flatMap(process -> process.info().totalCpuDuration().stream())
            .mapToLong(Duration::toMillis)
            .sum()
        / 1e3;
  }
}
