package dev.freshet.simulation;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.SettingNodeConverter;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The caches and the shards with which a {@link SimulationScenario} runs. */
enum SimulatedDeployment {
  /** Each loader reads the one row that its cache declares. */
  DECLARED(1, false),
  /** Each loader reads two rows through an observed data source, so every entry has stamps. */
  OBSERVED(1, true),
  OBSERVED_ON_CLUSTER(3, true);

  static final Duration BOUND = Duration.ofMillis(400);
  static final int SKEW_MILLIS = 20;

  private final int shards;
  private final boolean watches;

  SimulatedDeployment(int shards, boolean watches) {
    this.shards = shards;
    this.watches = watches;
  }

  int shards() {
    return shards;
  }

  boolean watches() {
    return watches;
  }

  int rowsPerValue() {
    return watches ? 2 : 1;
  }

  DeploymentSettings settings() {
    Map<String, Object> root = new HashMap<>();
    root.put("name", "sim");
    root.put(
        "redis",
        Map.of(
            "uri", "redis://simulated", "timeout", SimulatedConnection.TIMEOUT.toMillis() + "ms"));
    if (watches) {
      root.put("watch", "all");
      // The declaration covers only the first of the two rows, so the second needs a stamp.
      root.put(
          "caches",
          ImmutableMap.of(
              "near", tuning("all", "1h"),
              "far", tuning("off", "1s"),
              "misdeclared", declared("all", "1h")));
    } else {
      root.put(
          "caches", ImmutableMap.of("near", declared("all", "1h"), "far", declared("off", "1s")));
    }
    return DeploymentSettings.read(SettingNodeConverter.open(root));
  }

  static List<Fingerprint> declaredCaches(DeploymentSettings settings) {
    return settings.caches().values().stream()
        .filter(cache -> !cache.isObserved())
        .map(CacheSettings::fingerprint)
        .toList();
  }

  private static Map<String, Object> declared(String near, String ttl) {
    Map<String, Object> cache = new HashMap<>(tuning(near, ttl));
    cache.put("key", List.of("id"));
    cache.put("depends-on", List.of(Map.of("table", "item", "key", List.of("id"))));
    return cache;
  }

  private static Map<String, Object> tuning(String near, String ttl) {
    return ImmutableMap.<String, Object>builder()
        .put("max-staleness", BOUND.toMillis() + "ms")
        .put("clock-skew", SKEW_MILLIS + "ms")
        .put("hot-above", "off")
        .put("near", near)
        .put("ttl", ttl)
        .buildOrThrow();
  }
}
