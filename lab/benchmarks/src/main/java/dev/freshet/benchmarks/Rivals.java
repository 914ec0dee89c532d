package dev.freshet.benchmarks;

import dev.freshet.sandbox.Child;
import dev.freshet.sandbox.Database;
import java.util.List;

/**
 * Starts the pipelines that Freshet's is compared with, on a stage's Kafka and Redis.
 *
 * @param pollMillis for those that are tuned: a short poll is prompt, and a longer one drains
 *     faster
 */
record Rivals(Stage stage, int pollMillis) {
  /** Those that Freshet's launcher gives. */
  private static final List<String> JVM = List.of("-XX:+UseSerialGC", "-Xms128m", "-Xmn64m");

  Pipeline defaults() {
    return start(
        "Debezium's defaults with DEL",
        PlainPipeline.class,
        PlainPipeline.NAME,
        /* spins= */ false);
  }

  Pipeline tuned() {
    return start(
        "Tuned, with no gate or marks", TunedPipeline.class, TunedPipeline.NAME, /* spins= */ true);
  }

  Pipeline bareEngine() {
    return start("Debezium's engine alone", BareEngine.class, BareEngine.NAME, /* spins= */ true);
  }

  private Pipeline start(String title, Class<?> main, String name, boolean spins) {
    Database database = stage.newItems(name);
    Child process =
        stage
            .sandbox()
            .java(
                name,
                spins ? JVM : List.of(),
                main.getName(),
                database.url(),
                stage.kafka().address(),
                stage.redis().uri(),
                "" + pollMillis);
    process.awaitUntil(
        () ->
            !database
                .column("select 1 from pg_stat_replication where state = 'streaming'")
                .isEmpty());
    Pipeline pipeline = new Pipeline(title, process, database, name + ":", spins);
    pipeline.endTurn();
    return pipeline;
  }
}
