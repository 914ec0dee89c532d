package dev.freshet.faults;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.MySqlServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Faults of the database's primary and replica, and of the network path to the primary. */
final class DatabaseFaults {
  private static final String HUGE_INSERT =
      "insert into bulk select (a.id * 128 + b.id) * 128 + c.id from digit a, digit b, digit c";

  private DatabaseFaults() {}

  static List<Fault> all(DatabaseEngine engine) {
    return List.of(
        of(
            "database-restart",
            database -> {
              database.primary().stop();
              database.primary().start();
            }),
        of(
            "database-crash",
            database -> {
              database.primary().crash();
              database.primary().start();
            }),
        of("database-promotion", DatabaseFaults::promote),
        Fault.withoutRepair(
            "database-lossy-promotion",
            Fault.Part.DATABASE,
            (environment, random) -> promoteAndLoseCommits(environment)),
        engine == DatabaseEngine.POSTGRESQL
            ? of(
                "database-dropped-slot",
                database ->
                    Waits.until("the slot is dropped", () -> tryDropSlot(database.direct())))
            : new Fault(
                "database-purged-binlog",
                Set.of(Fault.Part.DATABASE, Fault.Part.CDC_CONSUMER),
                (environment, random) -> purgeBinlog(environment)),
        of(
            "database-held-commit",
            database -> {
              holdCommits(database, true);
              Waits.sleep(Waits.FAULT_DURATION);
              holdCommits(database, false);
            }),
        Fault.withoutRepair(
            "database-ddl",
            Fault.Part.DATABASE,
            (environment, random) -> environment.writers().rewrite()),
        new Fault(
            "database-huge-transaction",
            Set.of(Fault.Part.DATABASE),
            (environment, random) -> {
              environment.database.direct().execute(HUGE_INSERT);
              return () -> environment.database.direct().execute("truncate bulk");
            }),
        of("database-cut", database -> NetworkFaults.cut(database.primaryProxy)),
        of("database-slow", database -> NetworkFaults.slow(database.primaryProxy)),
        of("database-half-open", database -> database.primaryProxy.silence()),
        of(
            "replica-paused",
            database -> {
              database.replica().pauseReplay();
              Waits.sleep(Waits.FAULT_DURATION);
              database.replica().delayReplay(0);
            }),
        of(
            "replica-restart",
            database -> {
              database.replica().stop();
              database.replica().start();
            }));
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
          "database-lossy-promotion",
          "database-cut",
          "database-slow" ->
          Optional.of(RecordingLoaders.SOCKET_TIMEOUT);
      case "database-half-open" -> Optional.of(RecordingLoaders.SOCKET_TIMEOUT.multipliedBy(2));
      default -> Optional.empty();
    };
  }

  private static Fault of(String name, Consumer<FailoverDatabase> injection) {
    return Fault.withoutRepair(
        name, Fault.Part.DATABASE, (environment, random) -> injection.accept(environment.database));
  }

  /** Fails over to a replica that has every commit, but not PostgreSQL's replication slot. */
  private static void promote(FailoverDatabase database) {
    database.awaitReplicated();
    database.primaryProxy.cut();
    database.awaitReplicated();
    database.replica().stop();
    database.primary().crash();
    database.promoteReplica(() -> {});
  }

  /**
   * Fails over to a replica that lacks the last seconds' commits, which caches have already served.
   */
  private static void promoteAndLoseCommits(FaultEnvironment environment) {
    FailoverDatabase database = environment.database;
    long replicatedAt = System.nanoTime();
    database.awaitReplicated();
    database.replica().stop();
    Waits.sleep(ItemTable.BOUND);
    long crashedAt = System.nanoTime();
    database.primary().crash();
    database.promoteReplica(
        () -> {
          Map<Integer, Integer> survivors = new HashMap<>();
          for (String row : database.direct().column("select concat(id, ' ', version) from item")) {
            String[] fields = row.split(" ", -1);
            survivors.put(Integer.valueOf(fields[0]), Integer.valueOf(fields[1]));
          }
          environment.losses.add(
              new LostCommits(
                  replicatedAt,
                  crashedAt,
                  System.nanoTime(),
                  environment.writers().raiseVersionFloor(),
                  survivors));
        });
  }

  /** Deletes a part of the binlog that no cdc-consumer has read. */
  private static Runnable purgeBinlog(FaultEnvironment environment) {
    Database primary = environment.database.direct();
    Waits.whileFrozen(
        Lists.transform(environment.cdcConsumers, RestartableProcess::process),
        () -> {
          primary
              .column(
                  "select id from information_schema.processlist where command like 'Binlog Dump%'")
              .forEach(reader -> primary.execute("kill " + reader));
          Waits.sleep(ItemTable.BOUND);
          primary.execute("flush binary logs");
          environment.database.awaitReplicated();
          Waits.until("the binlog is purged", () -> tryPurgeBinlog(primary));
        });
    return Fault.NO_REPAIR;
  }

  /** MariaDB silently keeps a file for as long as its crash recovery would need it. */
  private static boolean tryPurgeBinlog(Database primary) {
    primary.execute(
        "purge binary logs to '" + Iterables.getLast(primary.column("show binary logs")) + "'");
    return primary.column("show binary logs").size() == 1;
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

  /** Makes commits wait for a synchronous replica that does not exist, or ends that. */
  private static void holdCommits(FailoverDatabase database, boolean hold) {
    if (database.primary() instanceof MySqlServer server) {
      server.holdCommits(hold);
    } else {
      database
          .direct()
          .execute("alter system set synchronous_standby_names = '" + (hold ? "absent" : "") + "'");
      database.direct().execute("select pg_reload_conf()");
    }
  }
}
