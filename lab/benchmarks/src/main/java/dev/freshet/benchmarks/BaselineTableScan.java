package dev.freshet.benchmarks;

import com.google.common.collect.Lists;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.StatefulRedisConnection;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/**
 * The baseline for warming, which does the least possible work: one cursor over the table, and
 * pipelined SETs.
 */
final class BaselineTableScan {
  private static final int PER_BATCH = 1_000;
  private static final SetArgs TTL = SetArgs.Builder.ex(Duration.ofHours(1));

  private BaselineTableScan() {}

  static void run(DataSource pool, String redisUri) throws SQLException {
    try (RedisClient client = RedisClient.create(redisUri);
        StatefulRedisConnection<String, String> redis = client.connect();
        Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      redis.setAutoFlushCommands(false);
      connection.setAutoCommit(false);
      statement.setFetchSize(PER_BATCH);
      ResultSet rows = statement.executeQuery("select id, name, version from big");
      List<RedisFuture<String>> sent = new ArrayList<>();
      while (rows.next()) {
        int id = rows.getInt(1);
        String json =
            "{\"id\":"
                + id
                + ",\"name\":\""
                + rows.getString(2)
                + "\",\"version\":"
                + rows.getInt(3)
                + "}";
        sent.add(redis.async().set("bare:" + id, json, TTL));
        if (sent.size() == PER_BATCH) {
          flush(redis, sent);
        }
      }
      flush(redis, sent);
    }
  }

  private static void flush(StatefulRedisConnection<?, ?> redis, List<RedisFuture<String>> sent) {
    redis.flushCommands();
    // Wait for the last reply first, so that this thread blocks only once.
    Lists.reverse(sent).forEach(reply -> reply.toCompletableFuture().join());
    sent.clear();
  }
}
