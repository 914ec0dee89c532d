package dev.freshet.auditor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summarizingLong;

import dev.freshet.core.redis.RedisErrors;
import dev.freshet.core.redis.ShardConnection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/**
 * Reads a Redis server's memory figures, settings and slow log. Managed servers refuse some of
 * these commands, and those results are then left out.
 */
final class RedisServerStats {
  private static final int MAX_SLOW_COMMANDS = 128;
  private static final Pattern INFO_FIELD =
      Pattern.compile(
          "^(used_memory|maxmemory|maxmemory_policy|evicted_keys):(\\S+)", Pattern.MULTILINE);

  private RedisServerStats() {}

  static Map<String, String> memory(ShardConnection connection) {
    Map<String, String> all =
        new TreeMap<>(
            unlessRefused(connection.call(redis -> redis.configGet("lazyfree-lazy-e*")), Map.of()));
    INFO_FIELD
        .matcher(unlessRefused(connection.call(redis -> redis.info()), ""))
        .results()
        .forEach(figure -> all.put(figure.group(1), figure.group(2)));
    return all;
  }

  /** Returns the slow log grouped by command, slowest first. */
  static List<InspectionReport.SlowCommand> slowCommands(ShardConnection connection) {
    Map<String, LongSummaryStatistics> byCommand =
        unlessRefused(connection.call(redis -> redis.slowlogGet(MAX_SLOW_COMMANDS)), List.of())
            .stream()
            .map(entry -> (List<?>) entry)
            .collect(
                groupingBy(
                    RedisServerStats::commandOf, summarizingLong(entry -> (Long) entry.get(2))));
    return byCommand.entrySet().stream()
        .map(
            each ->
                new InspectionReport.SlowCommand(
                    connection.shard().toString(),
                    each.getKey(),
                    (int) each.getValue().getCount(),
                    each.getValue().getMax()))
        .sorted(Comparator.comparingLong(InspectionReport.SlowCommand::longestMicros).reversed())
        .toList();
  }

  private static String commandOf(List<?> entry) {
    byte[] name = (byte[]) ((List<?>) entry.get(3)).get(0);
    return TerminalText.of(new String(name, UTF_8).toUpperCase(Locale.ROOT));
  }

  private static <T> T unlessRefused(CompletableFuture<T> reply, T ifRefused) {
    return reply
        .exceptionallyCompose(
            failure ->
                RedisErrors.isRefusal(failure) ? completedFuture(ifRefused) : failedFuture(failure))
        .join();
  }
}
