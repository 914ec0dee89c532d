package dev.freshet.faults;

import dev.freshet.sandbox.PostgresServer;
import java.time.Duration;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * The table that every application writes and reads, and the Freshet settings for it. The first
 * {@link #ROWS} rows are updated. Rows after those are inserted during the run, and some of them
 * are deleted again.
 */
record ItemTable(SharedCounters counters) {
  static final int ROWS = 300;
  static final Duration BOUND = Duration.ofSeconds(2);
  static final Duration SKEW = Duration.ofMillis(250);
  static final int MAX_LOADS = 2;
  static final String NAME = "faults";

  static final String SCHEMA =
      """
      create table item (id int primary key, version int not null);
      insert into item select id, 1 from generate_series(0, %d) id;
      create table bulk (id int primary key)\
      """
          .formatted(ROWS - 1);

  private static final int HOT_ROWS = 2;
  private static final int RECENT_KEY_RANGE = 15;

  /**
   * Returns the text of the settings file, given the addresses of the database, Kafka and Redis,
   * and the dashboard's port.
   */
  static String settings(String database, String kafka, String redis, int port) {
    return """
    name: %s
    database: {url: "%s", user: %s}
    kafka: {bootstrap.servers: "%s"}
    redis: {uri: %s}
    admin: {listen: "127.0.0.1:%d"}
    max-lag: 10s
    caches:
      near:
        <<: &bound {max-staleness: %dms, clock-skew: %dms}
        table: item
        near: all
        on-change: refresh
      spread: {<<: *bound, table: item, near: off, hot-above: 20, bloom: true, warm: true, ttl: 20s}
      own: {<<: *bound, key: [id], depends-on: [{table: item, key: [id]}], max-loads: %d, hot-above: 10}
      bulk: {table: bulk}
    evict:
      - {table: item, key: "aside:{id}", delay: none}
    """
        .formatted(
            NAME,
            database,
            PostgresServer.USER,
            kafka,
            redis,
            port,
            BOUND.toMillis(),
            SKEW.toMillis(),
            MAX_LOADS);
  }

  /**
   * Returns the key of a random initial row. With the probability {@code hotChance}, it is chosen
   * among the hot rows.
   */
  int randomInitialKey(Random random, double hotChance) {
    return random.nextInt(random.nextDouble() < hotChance ? HOT_ROWS : ROWS);
  }

  /** Returns a random key that has just been inserted, or is about to be. */
  int randomRecentKey(Random random) {
    return last() + random.nextInt(-RECENT_KEY_RANGE, RECENT_KEY_RANGE);
  }

  /** Returns a key that nobody else inserts. */
  int nextToInsert() {
    return ROWS + (int) counters.increment(SharedCounters.Cell.INSERTED, 0);
  }

  /** Returns the keys that are being read. */
  IntStream inUse() {
    return IntStream.concat(
        IntStream.range(0, ROWS),
        IntStream.range(last() - RECENT_KEY_RANGE, last() + RECENT_KEY_RANGE));
  }

  private int last() {
    return ROWS + (int) counters.get(SharedCounters.Cell.INSERTED, 0);
  }
}
