package dev.freshet.cdc.mysql.binlog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses the events that hold a statement's text, for {@link BinlogEventParser}. */
final class QueryEventParser {
  /**
   * How much of a statement is read. Only a statement that carries rows is longer, and its first
   * words are enough to classify it.
   */
  private static final int MAX_TEXT_BYTES = 1 << 20;

  /**
   * The database count that means "too many to list". MySQL also sends it if foreign keys may
   * cascade.
   */
  private static final int UNLISTED_DATABASES = 254;

  private final Set<Integer> utf8Collations;

  /**
   * What an event's status variables say about the session.
   *
   * @param databases every database that the statement used, including through triggers; empty if
   *     unknown
   */
  private record StatementSession(boolean usesUtf8, List<String> databases) {}

  QueryEventParser(Set<Integer> utf8Collations) {
    this.utf8Collations = utf8Collations;
  }

  LoggedStatement parse(BinlogEventInput event, boolean compressed) throws IOException {
    event.skipBytes(8); // The connection's id, and how long the statement ran.
    int databaseLength = event.smallNumber(1);
    event.skipBytes(2); // The statement's error code.
    BinlogEventInput variables = event.slice(event.number(2));
    StatementSession session = parseSession(variables);
    variables.skipRest();
    String database = new String(event.bytes(databaseLength), UTF_8);
    event.skipBytes(1);
    try (BinlogEventInput text = compressed ? event.inflated() : event) {
      byte[] start = text.bytes(Math.min(text.remaining(), MAX_TEXT_BYTES));
      return new LoggedStatement(
          new String(start, session.usesUtf8() ? UTF_8 : ISO_8859_1),
          database,
          session.usesUtf8(),
          /* whole= */ text.remaining() == 0,
          session.databases());
    }
  }

  /**
   * Parses the status variables. A variable's length follows from its code, so nothing after an
   * unknown code can be read.
   */
  private StatementSession parseSession(BinlogEventInput variables) throws IOException {
    boolean utf8 = false;
    while (variables.remaining() > 0) {
      switch (variables.smallNumber(1)) {
        case 7, 8 -> variables.skipBytes(2); // The locale, and the database's character set.
        case 0, 3, 10 ->
            variables.skipBytes(4); // Flags, auto-increment settings, and bytes written.
        case 1, 9 ->
            variables.skipBytes(8); // The sql_mode, and the tables of a multi-table update.
        case 5, 6 -> variables.skipBytes(variables.number(1)); // The time zone, and the catalog.
        case 11 -> { // The invoker's user and host.
          variables.skipBytes(variables.number(1));
          variables.skipBytes(variables.number(1));
        }
        case 4 -> { // The character sets of the client, the connection and the server.
          utf8 = utf8Collations.contains(variables.smallNumber(2));
          variables.skipBytes(4);
        }
        case 12 -> {
          return new StatementSession(utf8, parseDatabases(variables));
        }
        default -> variables.skipRest();
      }
    }
    return new StatementSession(utf8, List.of());
  }

  private static List<String> parseDatabases(BinlogEventInput variables) throws IOException {
    int count = variables.smallNumber(1);
    List<String> names = new ArrayList<>();
    while (count != UNLISTED_DATABASES && names.size() < count) {
      ByteArrayOutputStream name = new ByteArrayOutputStream();
      for (int next = variables.smallNumber(1); next != 0; next = variables.smallNumber(1)) {
        name.write(next);
      }
      names.add(name.toString(UTF_8));
    }
    return names;
  }
}
