package dev.freshet.server.admin;

import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Collects the samples of one scrape. Labels are passed as alternating names and values. A sample
 * whose value is null is left out.
 */
final class PrometheusSamples {
  private static final String PREFIX = "freshet_";

  private final Map<String, GaugeSnapshot.Builder> gauges;
  private final Map<String, CounterSnapshot.Builder> counters;
  private final Labels common;

  PrometheusSamples(String deployment) {
    this(new HashMap<>(), new HashMap<>(), Labels.of("deployment", deployment));
  }

  private PrometheusSamples(
      Map<String, GaugeSnapshot.Builder> gauges,
      Map<String, CounterSnapshot.Builder> counters,
      Labels common) {
    this.gauges = gauges;
    this.counters = counters;
    this.common = common;
  }

  /** Returns a view whose samples all have one more label. */
  PrometheusSamples with(String label, String value) {
    return new PrometheusSamples(gauges, counters, common.add(label, value));
  }

  void gauge(String name, String help, @Nullable Number value, String... labels) {
    if (value != null) {
      gauges
          .computeIfAbsent(name, same -> GaugeSnapshot.builder().name(PREFIX + name).help(help))
          .dataPoint(
              new GaugeSnapshot.GaugeDataPointSnapshot(
                  value.doubleValue(), common.merge(Labels.of(labels)), null));
    }
  }

  void flag(String name, String help, boolean value, String... labels) {
    gauge(name, help, value ? 1 : 0, labels);
  }

  void seconds(String name, String help, @Nullable Long millis, String... labels) {
    gauge(name, help, millis == null ? null : millis / 1e3, labels);
  }

  void counter(String name, String help, Number value, String... labels) {
    counters
        .computeIfAbsent(name, same -> CounterSnapshot.builder().name(PREFIX + name).help(help))
        .dataPoint(
            new CounterSnapshot.CounterDataPointSnapshot(
                value.doubleValue(), common.merge(Labels.of(labels)), null, 0));
  }

  MetricSnapshots snapshots() {
    return new MetricSnapshots(
        Stream.<MetricSnapshot>concat(
                gauges.values().stream().map(GaugeSnapshot.Builder::build),
                counters.values().stream().map(CounterSnapshot.Builder::build))
            .toList());
  }
}
