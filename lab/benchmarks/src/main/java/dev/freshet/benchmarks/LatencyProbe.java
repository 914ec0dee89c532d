package dev.freshet.benchmarks;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Times each change, from just before its one-row transaction is sent until Redis announces that
 * its key is deleted. The probe sees only the database and Redis, so it measures every pipeline in
 * the same way.
 */
final class LatencyProbe implements AutoCloseable {
  private static final Duration DELETE_TIMEOUT = Duration.ofMinutes(2);

  private final RedisClient client;
  private final RedisCommands<String, String> redis;
  private final StatefulRedisPubSubConnection<String, String> announcements;

  private final int rate;
  private final int changes;

  /**
   * For each row, the {@link System#nanoTime} at which its change was sent, and at which its key
   * was deleted.
   */
  static final class Times {
    private final long[] sent;
    private final long[] gone;

    private Times(long[] sent, long[] gone) {
      this.sent = sent;
      this.gone = gone;
    }

    long sent(int id) {
      return sent[id];
    }

    List<Double> millis() {
      return IntStream.range(0, sent.length).mapToObj(id -> (gone[id] - sent[id]) / 1e6).toList();
    }
  }

  LatencyProbe(RedisServer server, int rate, int changes) {
    this.rate = rate;
    this.changes = changes;
    client = RedisClient.create(server.uri());
    redis = client.connect().sync();
    redis.configSet("notify-keyspace-events", "Eg");
    announcements = client.connectPubSub();
    announcements.sync().subscribe("__keyevent@0__:del");
  }

  void fill(BenchmarkPipeline pipeline) {
    redis.mset(
        IntStream.range(0, changes)
            .boxed()
            .collect(toMap(id -> pipeline.keyPrefix() + id, id -> "cached")));
  }

  /** Changes each of the first rows once, at a steady rate. */
  Times measure(BenchmarkPipeline pipeline, IntConsumer beforeChange)
      throws SQLException, InterruptedException {
    pipeline.resume();
    long[] gone = new long[changes];
    CountDownLatch outstanding = new CountDownLatch(changes);
    RedisPubSubAdapter<String, String> listener =
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String channel, String key) {
            if (key.startsWith(pipeline.keyPrefix())) {
              gone[Integer.parseInt(key.substring(pipeline.keyPrefix().length()))] =
                  System.nanoTime();
              outstanding.countDown();
            }
          }
        };
    announcements.addListener(listener);
    long[] sent = write(pipeline.database(), beforeChange);
    if (!outstanding.await(DELETE_TIMEOUT.toSeconds(), SECONDS)) {
      throw new IllegalStateException(
          pipeline.name() + " did not delete " + outstanding.getCount() + " keys in time");
    }
    announcements.removeListener(listener);
    pipeline.suspend();
    return new Times(sent, gone);
  }

  @Override
  public void close() {
    client.shutdown();
  }

  private long[] write(Database database, IntConsumer beforeChange) throws SQLException {
    long[] sent = new long[changes];
    long interval = SECONDS.toNanos(1) / rate;
    try (Connection connection = database.connect();
        PreparedStatement update =
            connection.prepareStatement("update item set version = version + 1 where id = ?")) {
      long start = System.nanoTime();
      for (int id = 0; id < changes; id++) {
        LockSupport.parkNanos(start + id * interval - System.nanoTime());
        update.setInt(1, id);
        beforeChange.accept(id);
        sent[id] = System.nanoTime();
        update.executeUpdate();
      }
      double achieved = changes * 1e9 / (System.nanoTime() - start);
      if (achieved < 0.98 * rate) {
        System.out.printf("  One turn reached only %.0f changes/s.%n", achieved);
      }
    }
    return sent;
  }
}
