package dev.freshet.simulation;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/**
 * A cached value.
 *
 * @param loadedAt the true time at which its loader began
 * @param versions those of the key's own row, and of the rows after it that the loader read
 */
record SimulatedValue(long loadedAt, List<Integer> versions) {
  /** Returns the row whose version a key's value has at an index. */
  static int row(int key, int index) {
    return (key + index) % SimulatedDatabase.KEYS;
  }

  /** Reads each row with a statement of its own. One load in four does so in a transaction. */
  static SimulatedValue query(SimulatedWorld world, DataSource source, int key, int rows)
      throws SQLException {
    long start = world.nanos();
    List<Integer> versions = new ArrayList<>();
    try (Connection connection = source.getConnection()) {
      connection.setAutoCommit(world.randomInt(4) > 0);
      for (int i = 0; i < rows; i++) {
        try (PreparedStatement query =
            connection.prepareStatement(SimulatedSession.VERSION_QUERY)) {
          query.setInt(1, row(key, i));
          ResultSet result = query.executeQuery();
          result.next();
          versions.add(result.getInt("version"));
        }
      }
    }
    return new SimulatedValue(start, versions);
  }

  static SimulatedValue parse(String text) {
    List<String> words = Splitter.on(' ').splitToList(text);
    return new SimulatedValue(
        Long.parseLong(words.get(0)), words.stream().skip(1).map(Integer::valueOf).toList());
  }

  String text() {
    return loadedAt + " " + Joiner.on(' ').join(versions);
  }
}
