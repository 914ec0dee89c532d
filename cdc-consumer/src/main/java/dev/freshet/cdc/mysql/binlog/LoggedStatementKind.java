package dev.freshet.cdc.mysql.binlog;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a statement in the binlog may change, judged by its keywords. */
public enum LoggedStatementKind {
  /**
   * Changes nothing that a cache holds: transaction boundaries, accounts, statistics and the like.
   */
  HARMLESS,
  XA_START,
  /** May change the tables that the statement names. */
  TABLE_DDL,
  /** May change all tables of a database that the statement names. */
  DATABASE_DDL,
  VIEW_DDL,
  /** Changes a function, or a procedure that a function may call. */
  ROUTINE_DDL,
  /**
   * May change any row. The statement is unrecognized, or comes from a session whose {@code
   * binlog_format} is not {@code ROW}.
   */
  WRITE;

  /**
   * Matches a comment, a quoted text or name, or a word. For an executable comment, only the
   * opening is matched, so that the words inside count.
   */
  private static final Pattern TOKEN =
      Pattern.compile(
          "/\\*M?!\\d*+|/\\*.*?(?:\\*/|\\z)|(?:--(?=\\s)|#)[^\\n]*+|`[^`]*+`"
              + "|'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|[\\w$]++",
          Pattern.DOTALL);

  /**
   * How many leading words are examined. The kind of object appears within this many, even after a
   * definer and other options.
   */
  private static final int LEADING_WORDS = 100;

  /**
   * Matches the leading words of a harmless statement. That includes the housekeeping that Amazon
   * RDS does in the system database every few minutes, and logs as statements.
   */
  private static final Pattern HARMLESS_START =
      Pattern.compile(
          "(?:(?:begin|commit|rollback|savepoint|release|xa|grant|revoke|flush|set password"
              + "|set default role|analyze (?:local |no_write_to_binlog )?tables?) .*"
              + "|(?:insert into|delete from) (?:mysql )?rds_(?:heartbeat2?|sysinfo|monitor) .*)");

  private static final Map<String, LoggedStatementKind> BY_OBJECT =
      Map.ofEntries(
          Map.entry("table", TABLE_DDL),
          Map.entry("tables", TABLE_DDL),
          Map.entry("index", TABLE_DDL),
          Map.entry("database", DATABASE_DDL),
          Map.entry("schema", DATABASE_DDL),
          Map.entry("view", VIEW_DDL),
          Map.entry("function", ROUTINE_DDL),
          Map.entry("procedure", ROUTINE_DDL),
          Map.entry("package", ROUTINE_DDL),
          Map.entry("temporary", HARMLESS),
          Map.entry("trigger", HARMLESS),
          Map.entry("event", HARMLESS),
          Map.entry("sequence", HARMLESS),
          Map.entry("user", HARMLESS),
          Map.entry("role", HARMLESS),
          Map.entry("server", HARMLESS),
          Map.entry("instance", HARMLESS),
          Map.entry("tablespace", HARMLESS));

  static LoggedStatementKind of(String text) {
    List<String> words = words(text).limit(LEADING_WORDS).toList();
    if (startsWith(words, "set", "statement")) {
      // MariaDB's way to set variables for one statement, which follows FOR.
      words = words.subList(words.indexOf("for") + 1, words.size());
    }
    if (startsWith(words, "xa", "start")) {
      return XA_START;
    } else if (text.isBlank() || HARMLESS_START.matcher(String.join(" ", words) + " ").matches()) {
      return HARMLESS;
    }
    return switch (words.isEmpty() ? "" : words.get(0)) {
      case "truncate", "repair", "optimize" -> TABLE_DDL;
      case "create", "alter", "drop", "rename" -> ofDdl(words, text);
      default -> WRITE;
    };
  }

  private static LoggedStatementKind ofDdl(List<String> words, String text) {
    String object = words.stream().filter(BY_OBJECT::containsKey).findFirst().orElse(null);
    if (object == null) {
      return WRITE;
    }
    boolean creates = words.get(0).equals("create");
    // Under ROW, the server logs CREATE TABLE ... SELECT without its query. So this one comes from
    // another format, and its query may write to other tables.
    if (creates && object.matches("table|temporary") && words(text).anyMatch("select"::equals)) {
      return WRITE;
    }
    LoggedStatementKind kind = requireNonNull(BY_OBJECT.get(object));
    boolean removes = words.get(0).equals("drop") || startsWith(words, "create", "or", "replace");
    return kind == DATABASE_DDL && !removes ? HARMLESS : kind;
  }

  /** Returns the words outside quotes and comments, in lower case. */
  private static Stream<String> words(String text) {
    return TOKEN
        .matcher(text)
        .results()
        .filter(token -> Character.isJavaIdentifierPart(text.charAt(token.start())))
        .map(MatchResult::group)
        .map(word -> word.toLowerCase(Locale.ROOT));
  }

  private static boolean startsWith(List<String> words, String... start) {
    return words.size() >= start.length && words.subList(0, start.length).equals(List.of(start));
  }
}
