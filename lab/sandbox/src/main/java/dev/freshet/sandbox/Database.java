package dev.freshet.sandbox;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.postgresql.ds.PGSimpleDataSource;

/** One database of a sandbox server, reached as the superuser. */
public record Database(String url) {
  /** Returns a data source that opens a new connection for each use. */
  public DataSource dataSource() {
    PGSimpleDataSource source = new PGSimpleDataSource();
    source.setUrl(url);
    source.setUser(Postgres.USER);
    return source;
  }

  /** Opens a connection. */
  public Connection connect() throws SQLException {
    return dataSource().getConnection();
  }

  /** Runs statements and commits them. */
  public void execute(String sql) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** Returns the first column of a query's rows, as text. */
  public List<String> column(String sql) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      List<String> values = new ArrayList<>();
      while (rows.next()) {
        values.add(rows.getString(1));
      }
      return values;
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** Returns the server's major version. */
  public int majorVersion() {
    return Integer.parseInt(column("show server_version_num").get(0)) / 10_000;
  }

  boolean answers() {
    try (Connection connection = connect()) {
      return connection.isValid(0);
    } catch (SQLException starting) {
      return false;
    }
  }
}
