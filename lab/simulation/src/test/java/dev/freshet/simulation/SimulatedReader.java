package dev.freshet.simulation;

import dev.freshet.client.FreshCache;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * One reading thread of an application. It checks each row of each read against the database's own
 * record of commits.
 *
 * @param rows the number of rows in a value
 */
record SimulatedReader(
    SimulatedWorld world,
    SimulatedWorld.Clock clock,
    SimulatedDatabase database,
    String process,
    String cacheName,
    FreshCache<Integer, String> cache,
    int rows,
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
      require("No stuck entry", key, read(key), database::version);
    }
  }

  private SimulatedValue read(int key) {
    long start = world.nanos();
    Read<String> read = cache.read(key);
    SimulatedValue value = SimulatedValue.parse(read.value().orElseThrow());
    long asOf = clock.trueNanosAt(read.asOf());
    world.log(
        () ->
            "%s, asked at %.3f, gives versions %s of %d from %s, as of %.3f"
                .formatted(name(), start / 1e6, value.versions(), key, read.source(), asOf / 1e6));
    outcome.sources().add(read.source());
    outcome.reads().add(cacheName);
    if (read.source() != Source.LOADER && asOf > value.loadedAt()) {
      outcome.vouchedHits().add(cacheName);
    }
    long oldest = start - SimulatedDeployment.BOUND.toNanos();
    require("Bounded staleness", key, value, row -> database.versionBefore(row, oldest));
    require("The stated as-of", key, value, row -> database.versionBefore(row, asOf));
    return value;
  }

  private void readFresh(int key) {
    List<Integer> written = database.versions();
    long committedAt =
        IntStream.range(0, rows)
            .mapToLong(i -> database.lastReturn(SimulatedValue.row(key, i)))
            .max()
            .orElseThrow();
    String value = cache.getFresh(key, clock.at(committedAt)).orElseThrow();
    require("Read your writes", key, SimulatedValue.parse(value), written::get);
  }

  private void require(
      String promise, int key, SimulatedValue value, IntUnaryOperator leastVersionOfRow) {
    for (int i = 0; i < rows; i++) {
      int row = SimulatedValue.row(key, i);
      int version = value.versions().get(i);
      int least = leastVersionOfRow.applyAsInt(row);
      if (version < least) {
        String violation =
            "%s: %s gave version %d of row %d for key %d, not %d"
                .formatted(promise, name(), version, row, key, least);
        world.log(() -> violation);
        outcome.violations().add(violation);
      }
    }
  }

  private String name() {
    return process + "'s " + cacheName;
  }
}
