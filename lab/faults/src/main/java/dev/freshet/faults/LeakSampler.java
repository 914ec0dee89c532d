package dev.freshet.faults;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.sun.management.UnixOperatingSystemMXBean;
import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.RedisServer;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import javax.management.MBeanServerConnection;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/**
 * Samples what must not grow during a soak run: each process's heap, threads and open files, and
 * the size of Freshet's bookkeeping keys in Redis.
 */
final class LeakSampler {
  /** Counts the bytes of the keys that match a pattern. */
  private static final String MEMORY_USAGE_SCRIPT =
      """
      #!lua flags=no-writes,allow-cross-slot-keys
      local keys, bytes = redis.call('KEYS', ARGV[1]), 0
      for _, key in ipairs(keys) do bytes = bytes + (redis.call('MEMORY', 'USAGE', key) or 0) end
      return bytes\
      """;

  private final FaultEnvironment environment;
  private final Stopwatch running = Stopwatch.createStarted();
  private final List<String> minutes = new ArrayList<>();
  private final ListMultimap<String, String> rows =
      MultimapBuilder.linkedHashKeys().arrayListValues().build();

  LeakSampler(FaultEnvironment environment) {
    this.environment = environment;
  }

  void sample() throws IOException, AttachNotSupportedException {
    minutes.add(running.elapsed().toMinutes() + " min");
    for (RestartableProcess restartable : environment.processes()) {
      rows.put(restartable.name(), sampleProcess(restartable.process()));
    }
    List<RedisServer> primaries =
        IntStream.range(0, environment.redis.shards())
            .mapToObj(shard -> environment.redis.awaitSettled(shard).primary())
            .toList();
    long rankings = bytesOf(primaries, "::ranking:*");
    long tracked =
        primaries.stream()
            .mapToLong(
                primary ->
                    Long.parseLong(
                        primary
                            .call("INFO", "stats")
                            .replaceFirst("(?s).*tracking_total_keys:(\\d+).*", "$1")))
            .sum();
    rows.put(
        "Redis: kB of rankings, kB of other bookkeeping keys, tracked keys",
        "%d, %d, %d"
            .formatted(rankings / 1_000, (bytesOf(primaries, "::*") - rankings) / 1_000, tracked));
  }

  String text() {
    List<String> lines = new ArrayList<>();
    lines.add(
        "| Live heap in MB, threads, open files and sockets | "
            + String.join(" | ", minutes)
            + " |");
    lines.add("|---".repeat(minutes.size() + 1) + "|");
    rows.asMap()
        .forEach(
            (name, cells) -> lines.add("| " + name + " | " + String.join(" | ", cells) + " |"));
    return String.join("\n", lines) + "\n";
  }

  private static long bytesOf(List<RedisServer> primaries, String pattern) {
    return primaries.stream()
        .mapToLong(
            primary ->
                Long.parseLong(
                    primary.call("EVAL", MEMORY_USAGE_SCRIPT, "0", ItemTable.NAME + pattern)))
        .sum();
  }

  @SuppressWarnings("BanJNDI") // The address is the local one of a process that the run started.
  private static String sampleProcess(ChildProcess process)
      throws IOException, AttachNotSupportedException {
    VirtualMachine machine = VirtualMachine.attach("" + process.pid());
    try (JMXConnector connector =
        JMXConnectorFactory.connect(new JMXServiceURL(machine.startLocalManagementAgent()))) {
      MBeanServerConnection beans = connector.getMBeanServerConnection();
      MemoryMXBean memory = ManagementFactory.getPlatformMXBean(beans, MemoryMXBean.class);
      memory.gc();
      return "%d, %d, %d"
          .formatted(
              memory.getHeapMemoryUsage().getUsed() / 1_000_000,
              ManagementFactory.getPlatformMXBean(beans, ThreadMXBean.class).getThreadCount(),
              ManagementFactory.getPlatformMXBean(beans, UnixOperatingSystemMXBean.class)
                  .getOpenFileDescriptorCount());
    } finally {
      machine.detach();
    }
  }
}
