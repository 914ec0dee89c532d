package dev.freshet.benchmarks.peers;

import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;

/**
 * The configuration that every library is given.
 *
 * @param settings the settings file of a running Freshet deployment on the same Redis
 */
public record PeerSetup(String redisUri, Path settings, Function<Integer, String> loader) {
  /** Freshet's default. */
  static final Duration TTL = Duration.ofHours(1);

  /** More than any suite reads. */
  static final int NEAR_ENTRIES = 100_000;

  /** Returns where the settings of a deployment with {@code watch} lie, beside the given ones. */
  public static Path watchedSettings(Path settings) {
    return settings.resolveSibling("watched.yaml");
  }
}
