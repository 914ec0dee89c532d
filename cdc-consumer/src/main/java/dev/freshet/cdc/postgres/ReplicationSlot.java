package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.Exceptions;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The deployment's replication slot. */
record ReplicationSlot(SqlConnection sql, String name) {
  private static final Logger log = LoggerFactory.getLogger(ReplicationSlot.class);

  /**
   * The time limit for skipping a backlog. It is well within the five minutes after which Kafka
   * deposes a leader that does not poll.
   */
  private static final Duration ADVANCE_TIMEOUT = Duration.ofMinutes(2);

  static final String HAS_WAL_LIMIT = "current_setting('max_slot_wal_keep_size') <> '-1'";

  private static final String STATE =
      """
      select coalesce(database = current_database() and plugin = 'pgoutput', false) as ours, active,
          wal_status = 'lost' as lost, pg_current_wal_lsn() - restart_lsn as bytes
      from pg_replication_slots where slot_name = ?\
      """;

  private static final String TERMINATE_READER =
      """
      select count(pg_terminate_backend(active_pid, 2000)) > 0 from pg_replication_slots
      where slot_name = ? and active and database = current_database()\
      """;

  /**
   * The state of the slot with this name. All databases of a server share slot names, so {@code
   * ours} says whether the slot is a pgoutput slot of this database.
   */
  record SlotState(boolean ours, CapturedDatabase.LogRetention retention) {}

  Optional<SlotState> state() throws SQLException {
    return sql.first(
        STATE,
        row ->
            new SlotState(
                row.getBoolean("ours"),
                new CapturedDatabase.LogRetention(
                    row.getBoolean("active"), row.getBoolean("lost"), row.getLong("bytes"))),
        name);
  }

  /**
   * Throws unless the slot is free to read. An elected leader first ends any connection that is
   * reading the slot, because a previous leader that hangs, or whose machine has died, would keep
   * the slot for a minute or more.
   */
  void claim(boolean elected) throws SQLException {
    if (elected && sql.test(TERMINATE_READER, name)) {
      log.info("Ended the connection that was reading the slot {}", name);
    }
    if (state().filter(state -> !state.ours() || state.retention().reading()).isPresent()) {
      throw new SQLException("the slot " + name + " is in use; is another cdc-consumer running?");
    }
  }

  /**
   * Throws if there is no slot yet, and a new slot could fill the disk. Replacing a slot adds no
   * risk, so a deployment that already has a slot may continue.
   */
  void requireWalLimit(boolean allowsUnlimited) throws SQLException {
    if (!allowsUnlimited && state().isEmpty() && keepsUnlimitedWal()) {
      throw new SQLException(
          "no slot is created while max_slot_wal_keep_size is unset, since it could fill the"
              + " database's disk; `freshet check` prints the fix");
    }
  }

  boolean keepsUnlimitedWal() throws SQLException {
    return !sql.test("select " + HAS_WAL_LIMIT);
  }

  /** Returns the server's other slots, to which a WAL limit would apply too. */
  List<String> others() throws SQLException {
    return sql.list(
        "select slot_name from pg_replication_slots where slot_name <> ? order by 1",
        row -> row.getString(1),
        name);
  }

  /** Makes sure that a readable slot exists, creating or replacing the slot if necessary. */
  void ensureUsable(boolean skipBacklog) throws SQLException {
    try {
      if (isUsable()) {
        advanceIf(skipBacklog, ADVANCE_TIMEOUT);
        return;
      }
    } catch (SQLException e) {
      if (!skipBacklog) {
        throw e;
      }
      log.warn(
          "The slot {} cannot be advanced, so it is replaced: {}", name, Exceptions.describe(e));
    }
    drop();
    log.info("Creating the replication slot {}, which waits for running transactions to end", name);
    setTimeouts(Duration.ZERO);
    sql.execute(createStatement(name));
  }

  /**
   * Like {@link #ensureUsable}, but throws instead of creating a slot. Used under {@code create:
   * false}.
   */
  void requireUsable(boolean skipBacklog) throws SQLException {
    if (!isUsable()) {
      throw new SQLException(
          "the slot " + name + " is missing or lost, and `create` is false; see `freshet check`");
    }
    advanceIf(skipBacklog, Duration.ZERO);
  }

  /**
   * Returns the statement with which an administrator creates the slot. A script may continue after
   * an error, so the statement does nothing unless the publication exists and, if required, the WAL
   * is limited.
   */
  static String guardedCreateStatement(String name, boolean allowsUnlimited) {
    return createStatement(name)
        + " FROM pg_publication WHERE pubname = '"
        + name
        + (allowsUnlimited ? "';" : "' AND " + HAS_WAL_LIMIT + ";");
  }

  /**
   * Returns the statement that creates the slot. The name needs no escaping, because it has only
   * letters, digits and underscores.
   */
  private static String createStatement(String name) {
    return "SELECT pg_create_logical_replication_slot('" + name + "', 'pgoutput')";
  }

  /** Returns whether there was a slot to drop. */
  boolean drop() throws SQLException {
    boolean exists = state().filter(SlotState::ours).isPresent();
    if (exists) {
      sql.text("select pg_drop_replication_slot(?)", name);
    }
    return exists;
  }

  private boolean isUsable() throws SQLException {
    return state().filter(state -> !state.retention().lost()).isPresent();
  }

  /**
   * Advances the slot to the end of the WAL if the backlog is to be skipped. Unlike creating a
   * slot, this waits for no transaction to end, but the server does read all the WAL that is
   * skipped.
   */
  private void advanceIf(boolean skipBacklog, Duration timeout) throws SQLException {
    if (skipBacklog) {
      setTimeouts(timeout);
      sql.text("select pg_replication_slot_advance(?, pg_current_wal_lsn())", name);
    }
  }

  /**
   * Sets the connection's statement and network timeouts, and removes its lock timeout. Zero means
   * no limit.
   */
  private void setTimeouts(Duration limit) throws SQLException {
    sql.execute("set lock_timeout = 0; set statement_timeout = " + limit.toMillis());
    sql.connection().setNetworkTimeout(Runnable::run, (int) limit.multipliedBy(2).toMillis());
  }
}
