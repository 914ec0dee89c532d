package dev.freshet.faults;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.Postgres;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Faults of PostgreSQL, and of the way to it. None loses a commit that has returned. */
final class DatabaseFaults {
  private static final int HUGE_ROWS = 2_000_000;

  private DatabaseFaults() {}

  static List<Fault> all() {
    return List.of(
        of(
            "database-restart",
            stage -> {
              stage.postgres().stop();
              stage.postgres().start();
            }),
        of(
            "database-crash",
            stage -> {
              stage.postgres().crash();
              stage.postgres().start();
            }),
        of("database-promotion", DatabaseFaults::promote),
        of(
            "database-dropped-slot",
            stage -> Waiting.until("the slot is dropped", () -> dropsSlot(stage.database()))),
        of(
            "database-held-commit",
            stage -> {
              nameStandby(stage.database(), "absent");
              Waiting.rest(Waiting.HOLD);
              nameStandby(stage.database(), "");
            }),
        of("database-ddl", stage -> stage.writers().rewrite()),
        new Fault(
            "database-huge-transaction",
            Set.of(Fault.Part.DATABASE),
            (stage, random) -> {
              stage
                  .database()
                  .execute("insert into bulk select generate_series(1, " + HUGE_ROWS + ")");
              return () -> stage.database().execute("truncate bulk");
            }),
        of("database-cut", stage -> NetworkFaults.cut(stage.databaseProxy)),
        of("database-slow", stage -> NetworkFaults.slow(stage.databaseProxy)),
        of("database-half-open", stage -> stage.databaseProxy.silence()));
  }

  /**
   * Returns for how long after a fault the applications' own queries may fail; empty if they never
   * may.
   */
  static Optional<Duration> aftermath(Fault fault) {
    return switch (fault.name()) {
      case "database-restart",
          "database-crash",
          "database-promotion",
          "database-cut",
          "database-slow" ->
          Optional.of(Loaders.SOCKET_TIMEOUT);
      case "database-half-open" -> Optional.of(Loaders.SOCKET_TIMEOUT.multipliedBy(2));
      default -> Optional.empty();
    };
  }

  private static Fault of(String name, Consumer<Stage> strike) {
    return Fault.passing(name, Fault.Part.DATABASE, (stage, random) -> strike.accept(stage));
  }

  /** A primary that is stopped first sends its replica everything. The slot stays behind. */
  private static void promote(Stage stage) {
    Postgres replica = stage.postgres().replica();
    Database copy = replica.database(Items.NAME);
    Waiting.until(
        "the replica streams",
        () -> copy.column("select status from pg_stat_wal_receiver").contains("streaming"));
    stage.postgres().stop();
    copy.execute("select pg_promote()");
    stage.replacePostgres(replica);
  }

  private static boolean dropsSlot(Database database) {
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

  private static void nameStandby(Database database, String name) {
    database.execute("alter system set synchronous_standby_names = '" + name + "'");
    database.execute("select pg_reload_conf()");
  }
}
