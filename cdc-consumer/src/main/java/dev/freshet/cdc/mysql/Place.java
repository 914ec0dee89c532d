package dev.freshet.cdc.mysql;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.freshet.cdc.database.Sql;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where in the binlog a run resumes: just before a beat that was confirmed. This is a stored
 * format.
 *
 * @param server the run of the server whose binlog it is
 * @param offset Debezium's, as JSON
 */
record Place(String server, String offset) {
  private static final Pattern STORED = Pattern.compile("1 (\\S+) (\\{.*})", Pattern.DOTALL);
  private static final ObjectMapper JSON = new ObjectMapper();

  /** Without the counts of what to skip, an offset is that of its transaction's start. */
  static Place before(String server, Map<String, ?> offset) {
    return new Place(
        server, JSON.<ObjectNode>valueToTree(offset).remove(List.of("event", "row")).toString());
  }

  static Optional<Place> parse(String stored) {
    Matcher match = STORED.matcher(stored);
    return match.matches()
        ? Optional.of(new Place(match.group(1), match.group(2)))
        : Optional.empty();
  }

  String stored() {
    return "1 " + server + " " + offset;
  }

  /** Returns how much has been logged since; empty if the server no longer has all of it. */
  OptionalLong bytesAhead(Sql sql) throws SQLException {
    JsonNode fields;
    try {
      fields = JSON.readTree(offset);
    } catch (JsonProcessingException damaged) {
      return OptionalLong.empty();
    }
    List<Long> sizes =
        sql.list("show binary logs", row -> Map.entry(row.getString(1), row.getLong(2))).stream()
            .dropWhile(file -> !file.getKey().equals(fields.path("file").asText()))
            .map(Map.Entry::getValue)
            .toList();
    long position = fields.path("pos").asLong();
    return sizes.isEmpty() || sizes.get(0) < position
        ? OptionalLong.empty()
        : OptionalLong.of(sizes.stream().mapToLong(Long::longValue).sum() - position);
  }
}
