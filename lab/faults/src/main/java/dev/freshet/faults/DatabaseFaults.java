package dev.freshet.faults;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.PostgresServer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Faults of PostgreSQL, and of the network path to it. No fault loses a commit that has returned.
 */
final class DatabaseFaults {
  private static final int HUGE_ROWS = 2_000_000;

  private DatabaseFaults() {}

  static List<Fault> all() {
    return List.of(
        of(
            "database-restart",
            environment -> {
              environment.postgres().stop();
              environment.postgres().start();
            }),
        of(
            "database-crash",
            environment -> {
              environment.postgres().crash();
              environment.postgres().start();
            }),
        of("database-promotion", DatabaseFaults::promote),
        of(
            "database-dropped-slot",
            environment ->
                Waits.until("the slot is dropped", () -> tryDropSlot(environment.database()))),
        of(
            "database-held-commit",
            environment -> {
              setSynchronousStandby(environment.database(), "absent");
              Waits.sleep(Waits.FAULT_DURATION);
              setSynchronousStandby(environment.database(), "");
            }),
        of("database-ddl", environment -> environment.writers().rewrite()),
        new Fault(
            "database-huge-transaction",
            Set.of(Fault.Part.DATABASE),
            (environment, random) -> {
              environment
                  .database()
                  .execute("insert into bulk select generate_series(1, " + HUGE_ROWS + ")");
              return () -> environment.database().execute("truncate bulk");
            }),
        of("database-cut", environment -> NetworkFaults.cut(environment.databaseProxy)),
        of("database-slow", environment -> NetworkFaults.slow(environment.databaseProxy)),
        of("database-half-open", environment -> environment.databaseProxy.silence()));
  }

  /**
   * Returns how long after a fault the applications' own queries may still fail, or empty if the
   * fault must not make them fail at all.
   */
  static Optional<Duration> queryFailureWindow(Fault fault) {
    return switch (fault.name()) {
      case "database-restart",
          "database-crash",
          "database-promotion",
          "database-cut",
          "database-slow" ->
          Optional.of(RecordingLoaders.SOCKET_TIMEOUT);
      case "database-half-open" -> Optional.of(RecordingLoaders.SOCKET_TIMEOUT.multipliedBy(2));
      default -> Optional.empty();
    };
  }

  private static Fault of(String name, Consumer<FaultEnvironment> injection) {
    return Fault.withoutRepair(
        name, Fault.Part.DATABASE, (environment, random) -> injection.accept(environment));
  }

  /**
   * Fails over to a new replica. The primary is stopped cleanly, so it first sends the replica all
   * of its WAL. The replica does not get the replication slot.
   */
  private static void promote(FaultEnvironment environment) {
    PostgresServer replica = environment.postgres().replica();
    Database copy = replica.database(ItemTable.NAME);
    Waits.until(
        "the replica streams",
        () -> copy.column("select status from pg_stat_wal_receiver").contains("streaming"));
    environment.postgres().stop();
    copy.execute("select pg_promote()");
    environment.replacePostgres(replica);
  }

  private static boolean tryDropSlot(Database database) {
    try {
      return !database
          .column(
              "select pg_terminate_backend(active_pid, 2000), pg_drop_replication_slot(slot_name)"
                  + " from pg_replication_slots")
          .isEmpty();
    } catch (IllegalStateException takenAgain) {
      return false;
    }
  }

  private static void setSynchronousStandby(Database database, String name) {
    database.execute("alter system set synchronous_standby_names = '" + name + "'");
    database.execute("select pg_reload_conf()");
  }
}
