package dev.freshet.benchmarks;

import dev.freshet.sandbox.ChildProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Weighs and times other processes. Their memory is known on Linux only. */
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

  /** Counts those that are still there. */
  static double cpuSeconds(List<Long> pids) {
    return pids.stream()
            .flatMap(pid -> ProcessHandle.of(pid).stream())
            .flatMap(process -> process.info().totalCpuDuration().stream())
            .mapToLong(Duration::toMillis)
            .sum()
        / 1e3;
  }
}
