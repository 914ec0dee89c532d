package dev.freshet.benchmarks;

import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.Database;
import java.util.List;

/**
 * Starts the pipelines that Freshet is compared with, on the environment's Kafka and Redis.
 *
 * @param pollMillis the poll interval of the tuned pipelines. A short interval gives lower latency,
 *     and a longer one drains a backlog faster.
 */
record PeerPipelines(BenchmarkEnvironment environment, int pollMillis) {
  /** The JVM options that Freshet's launcher uses. */
  private static final List<String> JVM_OPTIONS =
      List.of("-XX:+UseSerialGC", "-Xms128m", "-Xmn64m");

  BenchmarkPipeline defaults() {
    return start(
        "Debezium's defaults with DEL",
        PlainPipeline.class,
        PlainPipeline.NAME,
        /* spins= */ false);
  }

  BenchmarkPipeline tuned() {
    return start(
        "Tuned, with no gate or marks", TunedPipeline.class, TunedPipeline.NAME, /* spins= */ true);
  }

  BenchmarkPipeline bareEngine() {
    return start(
        "Debezium's engine alone",
        BareDebeziumEngine.class,
        BareDebeziumEngine.NAME,
        /* spins= */ true);
  }

  private BenchmarkPipeline start(String title, Class<?> main, String name, boolean spins) {
    Database database = environment.newItemDatabase(name);
    ChildProcess process =
        environment
            .sandbox()
            .java(
                name,
                spins ? JVM_OPTIONS : List.of(),
                main.getName(),
                database.url(),
                environment.kafka().address(),
                environment.redis().uri(),
                "" + pollMillis);
    process.awaitUntil(
        () ->
            !database
                .column("select 1 from pg_stat_replication where state = 'streaming'")
                .isEmpty());
    BenchmarkPipeline pipeline = new BenchmarkPipeline(title, process, database, name + ":", spins);
    pipeline.suspend();
    return pipeline;
  }
}
