package dev.freshet.simulation;

import dev.freshet.client.FreshCache;
import dev.freshet.client.Read;

/**
 * One reading thread of an application. It checks each read against the database's own record of
 * commits.
 */
record SimulatedReader(
    SimulatedWorld world,
    SimulatedWorld.Clock clock,
    SimulatedDatabase database,
    String name,
    FreshCache<Integer, String> cache,
    SimulationResult outcome) {
  void readAny() {
    int key = world.randomInt(SimulatedDatabase.KEYS);
    if (world.randomInt(8) == 0) {
      readFresh(key);
    } else {
      read(key);
    }
  }

  /** Checks that no entry is stuck. Call this only after the pipeline has caught up. */
  void readAll() {
    for (int key = 0; key < SimulatedDatabase.KEYS; key++) {
      require("No stuck entry", key, read(key), database.version(key));
    }
  }

  private int read(int key) {
    long start = world.nanos();
    Read<String> read = cache.read(key);
    int version = Integer.parseInt(read.value().orElseThrow());
    world.log(
        () ->
            "%s, asked at %.3f, gives version %d of %d from %s"
                .formatted(name, start / 1e6, version, key, read.source()));
    outcome.sources().add(read.source());
    require(
        "Bounded staleness",
        key,
        version,
        database.versionBefore(key, start - SimulationScenario.BOUND.toNanos()));
    require(
        "The stated as-of",
        key,
        version,
        database.versionBefore(key, clock.trueNanosAt(read.asOf())));
    return version;
  }

  private void readFresh(int key) {
    int written = database.version(key);
    int version =
        Integer.parseInt(cache.getFresh(key, clock.at(database.lastReturn(key))).orElseThrow());
    require("Read your writes", key, version, written);
  }

  private void require(String promise, int key, int version, int least) {
    if (version < least) {
      String violation =
          "%s: %s gave version %d of %d, not %d".formatted(promise, name, version, key, least);
      world.log(() -> violation);
      outcome.violations().add(violation);
    }
  }
}
