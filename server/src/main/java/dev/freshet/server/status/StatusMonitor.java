package dev.freshet.server.status;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.EvictingQueue;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import com.google.common.util.concurrent.AbstractScheduledService;
import dev.freshet.core.ops.UsageCounter;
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

/** Looks at the deployment every second, so that pages and scrapes cost the servers nothing. */
public final class StatusMonitor extends AbstractScheduledService {
  /** How long a look should wait for a system, to be done within the second. */
  public static final Duration PATIENCE = Duration.ofMillis(700);

  private static final Logger log = LoggerFactory.getLogger(StatusMonitor.class);
  private static final int POINTS_KEPT = 300;

  /** Clients report once a second, so a rate over fewer looks would jump about. */
  private static final int LOOKS_PER_RATE = 5;

  private final DeploymentStateReader observer;
  private final Queue<DeploymentStatus> recent = EvictingQueue.create(LOOKS_PER_RATE + 1);
  private final Queue<HistoryPoint> points = EvictingQueue.create(POINTS_KEPT);
  private volatile @Nullable StatusSnapshot picture;

  /**
   * All that the dashboard shows, but for keys.
   *
   * @param rates for each cache, its usage in a second, of late
   * @param history the oldest first
   */
  public record StatusSnapshot(
      DeploymentStatus status,
      Map<String, Map<String, Double>> rates,
      List<HistoryPoint> history) {}

  /** One look, with the reads and loads of all caches in a second. */
  public record HistoryPoint(long timeMs, DeploymentStatus.Lags lags, Map<String, Long> rates) {}

  /** Closes the observer when it stops. */
  public StatusMonitor(DeploymentStateReader observer) {
    this.observer = observer;
  }

  /** Empty until the first look has ended. */
  public Optional<StatusSnapshot> picture() {
    return Optional.ofNullable(picture);
  }

  @Override
  protected void runOneIteration() {
    try {
      note(observer.look());
    } catch (RuntimeException e) {
      // An old picture would pass for the present.
      picture = null;
      log.warn("The deployment cannot be watched", e);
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
    observer.close();
  }

  private void note(DeploymentStatus status) {
    recent.add(status);
    DeploymentStatus before = recent.element();
    double seconds = Math.max(1, status.timeMs() - before.timeMs()) / 1e3;
    Map<String, Map<String, Double>> rates = new LinkedHashMap<>();
    Streams.forEachPair(
        status.caches().stream(),
        before.caches().stream(),
        (now, then) ->
            rates.put(
                now.name(),
                ImmutableMap.copyOf(
                    Maps.transformEntries(
                        now.usage(),
                        (count, total) ->
                            (requireNonNull(total) - then.usage().getOrDefault(count, 0L))
                                / seconds))));
    Map<String, Long> all =
        Stream.concat(
                UsageCounter.UsageKind.sources().stream(), Stream.of(UsageCounter.UsageKind.LOADS))
            .map(CacheStatus::word)
            .collect(
                toMap(
                    count -> count,
                    count ->
                        Math.round(
                            rates.values().stream()
                                .mapToDouble(cache -> cache.getOrDefault(count, 0.0))
                                .sum())));
    points.add(new HistoryPoint(status.timeMs(), status.lags(), all));
    picture = new StatusSnapshot(status, rates, List.copyOf(points));
  }
}
