package dev.freshet.benchmarks;

import dev.freshet.sandbox.PostgresServer;
import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.ChangeEventFormat;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.connect.data.Struct;

/** Configures Debezium's engine for the hand-written pipelines that Freshet is compared with. */
final class DebeziumEngineFactory {
  private DebeziumEngineFactory() {}

  /**
   * Returns only the settings that are needed to connect and to skip the initial snapshot. All
   * others keep their defaults.
   */
  static Properties defaults(String name, String jdbcUrl) {
    URI database = URI.create(jdbcUrl.substring("jdbc:".length()));
    Properties properties = new Properties();
    properties.putAll(
        Map.of(
            "name",
            name,
            "topic.prefix",
            name,
            "connector.class",
            "io.debezium.connector.postgresql.PostgresConnector",
            "offset.storage",
            "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
            "plugin.name",
            "pgoutput",
            "snapshot.mode",
            "no_data",
            "database.hostname",
            database.getHost(),
            "database.port",
            "" + database.getPort(),
            "database.dbname",
            database.getPath().substring(1),
            "database.user",
            PostgresServer.USER));
    return properties;
  }

  /**
   * Returns an engine that is tuned for speed, and passes the row ids of each batch of changes to
   * {@code changed}.
   */
  static Runnable tuned(
      String name, String jdbcUrl, int pollMillis, Consumer<List<Integer>> changed) {
    Properties properties = defaults(name, jdbcUrl);
    properties.putAll(
        Map.of(
            "poll.interval.ms", "" + pollMillis,
            "max.batch.size", "4096",
            "max.queue.size", "16384",
            "record.processing.threads", "1",
            "extended.headers.enabled", "false"));
    return DebeziumEngine.create(ChangeEventFormat.of(Connect.class))
        .using(properties)
        .notifying(
            (records, committer) -> {
              changed.accept(
                  records.stream()
                      .map(each -> ((Struct) each.record().key()).getInt32("id"))
                      .toList());
              committer.markProcessed(records.get(records.size() - 1));
              committer.markBatchFinished();
            })
        .build();
  }

  static void createTopic(Map<String, Object> kafka, String topic)
      throws ExecutionException, InterruptedException {
    try (Admin admin = Admin.create(kafka)) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
    }
  }
}
