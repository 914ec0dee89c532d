package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks the server's settings, and the rights of Freshet's user. */
final class ServerCheck {
  /** The first whose pgoutput passes on the messages that beats are. */
  static final int OLDEST_VERSION = 14;

  /**
   * The minor releases from which logical decoding notices a concurrent change to a publication.
   */
  private static final Map<Integer, Integer> OLDEST_MINORS = Map.of(14, 18, 15, 13, 16, 9, 17, 5);

  private static final String RESTART = "  -- then restart PostgreSQL";

  private final Sql sql;
  private final PostgresConnector connector;
  private final Slot slot;
  private final List<Finding> findings = new ArrayList<>();

  ServerCheck(Sql sql, PostgresConnector connector, String slotName) {
    this.sql = sql;
    this.connector = connector;
    this.slot = new Slot(sql, slotName);
  }

  List<Finding> findings() throws SQLException {
    if (sql.majorVersion() < OLDEST_VERSION) {
      problem(
          "PostgreSQL " + sql.majorVersion() + " cannot carry beats.",
          "Upgrade to PostgreSQL 14 or later.");
    } else if (sql.test("select pg_is_in_recovery()")) {
      problem(connector + " is a replica.", "Set database.url to the primary.");
    } else {
      checkSettings();
      checkRights();
      checkSlot();
    }
    if (findings.stream().noneMatch(Finding::isProblem)) {
      findings.add(
          0, Finding.ok("database", "PostgreSQL " + sql.majorVersion() + " at " + connector + "."));
    }
    return findings;
  }

  private void checkSettings() throws SQLException {
    if (!sql.text("show wal_level").equals("logical")) {
      problem("wal_level is not logical.", "ALTER SYSTEM SET wal_level = logical;" + RESTART);
    }
    if (StandbyNames.acceptFreshet(sql.text("select " + StandbyNames.SETTING))) {
      problem(
          StandbyNames.PROBLEM,
          "ALTER SYSTEM SET synchronous_standby_names = 'standby1, standby2'; SELECT"
              + " pg_reload_conf();  -- with your standbys' application_name in place of *");
    }
    int minor = sql.connection().getMetaData().getDatabaseMinorVersion();
    int oldestMinor = OLDEST_MINORS.getOrDefault(sql.majorVersion(), 0);
    if (minor < oldestMinor) {
      problem(
          "PostgreSQL %d.%d can leave out the changes of a table that is added to a publication."
              .formatted(sql.majorVersion(), minor),
          "Upgrade to PostgreSQL %d.%d or later.".formatted(sql.majorVersion(), oldestMinor));
    }
    if (sql.text("show max_slot_wal_keep_size").equals("-1")) {
      findings.add(
          Finding.warning(
              "database",
              "While Freshet is stopped, its slot keeps WAL without limit and can fill the disk."
                  + " Past a limit, it only costs a flush.",
              "ALTER SYSTEM SET max_slot_wal_keep_size = '10GB'; SELECT pg_reload_conf();"));
    }
  }

  private void checkRights() throws SQLException {
    String user = TableName.quote(sql.text("select session_user"));
    try (Sql replication = connector.openForReplication()) {
      replication.execute("IDENTIFY_SYSTEM");
    } catch (SQLException e) {
      problem(
          "The log connection is refused: " + Failures.describe(e),
          "53300".equals(e.getSQLState())
              ? raise("max_wal_senders")
              : "ALTER ROLE " + user + " REPLICATION;");
    }
    String denied =
        """
        select oid::regprocedure::text from pg_proc
        where proname in ('pg_logical_emit_message', 'pg_control_system')
          and not has_function_privilege(oid, 'execute')\
        """;
    for (String function : sql.list(denied, row -> row.getString(1))) {
      problem(
          "Freshet's user may not call " + function + ".",
          "GRANT EXECUTE ON FUNCTION " + function + " TO " + user + ";");
    }
  }

  private void checkSlot() throws SQLException {
    Optional<Slot.State> state = slot.state();
    if (state.isEmpty()) {
      if (sql.test(
          "select count(*) >= current_setting('max_replication_slots')::int from"
              + " pg_replication_slots")) {
        problem("No replication slot is free.", raise("max_replication_slots"));
      }
      if (!connector.creates()) {
        problem(
            "The slot " + slot.name() + " is missing, and `create` is false.",
            Slot.creation(slot.name()) + "  -- once the publication exists");
      }
    } else if (!state.get().ours()) {
      problem(
          "The slot " + slot.name() + " belongs to another database or program.",
          "Choose another `name`.");
    } else if (state.get().retention().lost() && !connector.creates()) {
      problem(
          "The slot " + slot.name() + " has lost WAL that it needed, and `create` is false.",
          "SELECT pg_drop_replication_slot('" + slot.name() + "');\n" + Slot.creation(slot.name()));
    } else if (state.get().retention().lost()) {
      findings.add(
          Finding.warning(
              "database",
              "The slot " + slot.name() + " has lost WAL that it needed.",
              "`freshet run` replaces it, and flushes every cache."));
    }
  }

  private String raise(String setting) throws SQLException {
    int more = Integer.parseInt(sql.text("select current_setting(?)", setting)) + 2;
    return "ALTER SYSTEM SET " + setting + " = " + more + ";" + RESTART;
  }

  private void problem(String text, String fix) {
    findings.add(Finding.problem("database", text, fix));
  }
}
