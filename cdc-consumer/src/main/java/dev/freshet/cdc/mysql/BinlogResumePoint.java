package dev.freshet.cdc.mysql;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The binlog position at which a run resumes: just before a confirmed beat, or where the first run
 * began. {@link BeatTable} stores it, so the text of {@link #stored} is a stored format.
 *
 * @param server identifies the run of the server that wrote the binlog
 * @param epochSecond when the binlog ended at this position, by the server's clock
 */
record BinlogResumePoint(String server, BinlogPosition position, long epochSecond) {
  private static final Pattern STORED = Pattern.compile("1 (\\S+) (\\{.*})", Pattern.DOTALL);
  private static final ObjectMapper JSON = new ObjectMapper();

  /**
   * Parses a stored text; empty if the text is damaged or of a later version. Unknown fields are
   * ignored.
   */
  static Optional<BinlogResumePoint> parse(String stored) {
    Matcher match = STORED.matcher(stored);
    if (!match.matches()) {
      return Optional.empty();
    }
    try {
      JsonNode fields = JSON.readTree(match.group(2));
      return Optional.of(
          new BinlogResumePoint(
              match.group(1),
              new BinlogPosition(fields.path("file").asText(), fields.path("pos").asLong()),
              fields.path("ts_sec").asLong(Long.MAX_VALUE)));
    } catch (JsonProcessingException damaged) {
      return Optional.empty();
    }
  }

  String stored() {
    return "1 "
        + server
        + " "
        + JSON.createObjectNode()
            .put("ts_sec", epochSecond)
            .put("file", position.file())
            .put("pos", position.offset());
  }

  /**
   * Returns how many bytes have been logged since this position; empty if the server no longer has
   * all of them.
   */
  OptionalLong bytesAhead(SqlConnection sql) throws SQLException {
    List<Long> sizes =
        sql.list("show binary logs", row -> Map.entry(row.getString(1), row.getLong(2))).stream()
            .dropWhile(file -> !file.getKey().equals(position.file()))
            .map(Map.Entry::getValue)
            .toList();
    return sizes.isEmpty() || sizes.get(0) < position.offset()
        ? OptionalLong.empty()
        : OptionalLong.of(sizes.stream().mapToLong(Long::longValue).sum() - position.offset());
  }
}
