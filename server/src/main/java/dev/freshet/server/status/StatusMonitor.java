package dev.freshet.server.status;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.EvictingQueue;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.util.concurrent.AbstractScheduledService;
import dev.freshet.core.ops.UsageCounterId;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls the deployment's status every second on a thread of its own, and keeps the latest result.
 * So dashboard requests and metric scrapes put no load on the database, Kafka or Redis.
 */
public final class StatusMonitor extends AbstractScheduledService {
  /** How long a poll should wait for a system, so that the poll ends within its second. */
  public static final Duration PROBE_TIMEOUT = Duration.ofMillis(700);

  private static final Logger log = LoggerFactory.getLogger(StatusMonitor.class);
  private static final int MAX_HISTORY_POINTS = 300;

  /**
   * Rates are averaged over this many polls. Clients report once a second, so a shorter average
   * would be erratic.
   */
  private static final int POLLS_PER_RATE = 5;

  private final DeploymentStateReader stateReader;
  private final Queue<DeploymentStatus> recent = EvictingQueue.create(POLLS_PER_RATE + 1);
  private final Queue<HistoryPoint> points = EvictingQueue.create(MAX_HISTORY_POINTS);
  private volatile @Nullable StatusSnapshot latestSnapshot;

  /**
   * Everything that the dashboard shows, except for keys.
   *
   * @param rates for each cache, its recent usage per second
   * @param history the recent polls, oldest first
   */
  public record StatusSnapshot(
      DeploymentStatus status,
      Map<String, Map<String, Double>> rates,
      List<HistoryPoint> history) {}

  /** One poll, with the reads and loads per second of all caches together. */
  public record HistoryPoint(long timeMs, DeploymentStatus.Lags lags, Map<String, Long> rates) {}

  /** The monitor closes {@code reader} when it stops. */
  public StatusMonitor(DeploymentStateReader stateReader) {
    this.stateReader = stateReader;
  }

  /**
   * Returns the latest result. Empty until the first poll has ended, and after a poll that failed.
   */
  public Optional<StatusSnapshot> latestSnapshot() {
    return Optional.ofNullable(latestSnapshot);
  }

  @Override
  protected void runOneIteration() {
    try {
      updateSnapshot(stateReader.readStatus());
    } catch (RuntimeException e) {
      // Drop the old snapshot, which would be mistaken for the current state.
      latestSnapshot = null;
      log.warn("Cannot read the deployment's status for the dashboard and the metrics", e);
    }
  }

  @Override
  protected Scheduler scheduler() {
    return Scheduler.newFixedDelaySchedule(Duration.ZERO, Duration.ofSeconds(1));
  }

  @Override
  protected String serviceName() {
    return "freshet-monitor";
  }

  @Override
  protected void shutDown() {
    stateReader.close();
  }

  private void updateSnapshot(DeploymentStatus status) {
    recent.add(status);
    DeploymentStatus before = recent.element();
    double seconds = Math.max(1, status.timeMs() - before.timeMs()) / 1e3;
    Map<String, Map<String, Double>> rates = new LinkedHashMap<>();
    Map<String, CacheStatus> earlier = Maps.uniqueIndex(before.caches(), CacheStatus::name);
    for (CacheStatus now : status.caches()) {
      // An observed cache may have appeared since.
      CacheStatus then = earlier.getOrDefault(now.name(), now);
      rates.put(
          now.name(),
          ImmutableMap.copyOf(
              Maps.transformEntries(
                  now.usage(),
                  (count, total) ->
                      (requireNonNull(total) - then.usage().getOrDefault(count, 0L)) / seconds)));
    }
    Map<String, Long> all =
        Stream.concat(
                UsageCounterId.UsageKind.sources().stream(),
                Stream.of(UsageCounterId.UsageKind.LOADS))
            .map(CacheStatus::usageKey)
            .collect(
                toMap(
                    count -> count,
                    count ->
                        Math.round(
                            rates.values().stream()
                                .mapToDouble(cache -> cache.getOrDefault(count, 0.0))
                                .sum())));
    points.add(new HistoryPoint(status.timeMs(), status.lags(), all));
    latestSnapshot = new StatusSnapshot(status, rates, List.copyOf(points));
  }
}
