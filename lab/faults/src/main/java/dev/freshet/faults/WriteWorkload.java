package dev.freshet.faults;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import javax.sql.DataSource;

/**
 * Makes writes to the table. Each write is flushed to the {@link HistoryFile} before its method
 * returns.
 */
record WriteWorkload(DataSource database, HistoryFile history) {
  static final String SUFFIX = ".writes";

  void update(int key) {
    write("update item set version = version + 1 where id = " + key + " returning id, version");
  }

  void insert(int key) {
    write("insert into item values (" + key + ", 1) returning id, version");
  }

  void delete(int key) {
    history.add(HistoryEvent.now(HistoryEvent.Kind.DELETE_BEGUN, key, HistoryEvent.DELETED));
    history.flush();
    write("delete from item where id = " + key + " returning id, " + HistoryEvent.DELETED);
  }

  /** Changes every row by DDL, for which the database's log shows no row changes. */
  void rewrite() {
    write(
        "alter table item alter version type int using version + 1; select id, version from item");
  }

  /**
   * Records the current version of every row. This covers writes whose writers never learned the
   * outcome.
   */
  void recordAllRows() {
    run(HistoryEvent.Kind.ROW, "select id, version from item");
  }

  private void write(String sql) {
    run(HistoryEvent.Kind.WRITE, sql);
  }

  /**
   * Runs SQL whose last result holds keys and their versions, and records them. The result arrives
   * only after the commit has returned.
   */
  private void run(HistoryEvent.Kind kind, String sql) {
    long start = System.nanoTime();
    try (Connection connection = database.getConnection();
        Statement statement = connection.createStatement()) {
      if (!statement.execute(sql)) {
        statement.getMoreResults();
      }
      long end = System.nanoTime();
      for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
        history.add(
            new HistoryEvent(
                kind, HistoryEvent.Cache.OWN, null, rows.getInt(1), rows.getInt(2), start, end, 0));
      }
    } catch (SQLException e) {
      System.err.println(Instant.now() + " A write failed: " + e.getMessage());
      history.add(
          new HistoryEvent(
              HistoryEvent.Kind.FAILED_WRITE,
              HistoryEvent.Cache.OWN,
              null,
              0,
              0,
              start,
              System.nanoTime(),
              0));
    }
    history.flush();
  }
}
