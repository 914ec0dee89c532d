package dev.freshet.core.settings;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A query whose {@code :name} parameters have been turned into JDBC placeholders.
 *
 * @param text the query as written
 * @param sql the query for JDBC
 * @param parameters the name behind each placeholder, in order
 */
public record Query(String text, String sql, List<String> parameters) {
  /** Matches what must be copied whole before it matches a parameter, a question mark or an end. */
  private static final Pattern TOKEN =
      Pattern.compile(
          String.join(
              "|",
              "\\b[eE]'(?:[^'\\\\]++|\\\\.|'')*+'",
              "'[^']*+'",
              "\"[^\"]*+\"",
              "--[^\\n]*+",
              "/\\*.*?(?:\\*/|\\z)",
              "(?<tag>(?<![\\w$])\\$(?:[A-Za-z_]\\w*+)?\\$).*?(?:\\k<tag>|\\z)",
              "::",
              "(?<![\\w\\]]):(?<parameter>[\\p{L}_][\\p{L}\\w]*+)",
              "\\?",
              "(?<end>;)"),
          Pattern.DOTALL);

  static Query parse(String written) {
    String text = written.replaceFirst(";\\s*+\\z", "").strip();
    List<String> parameters = new ArrayList<>();
    StringBuilder sql = new StringBuilder();
    Matcher token = TOKEN.matcher(text);
    while (token.find()) {
      if (token.group("end") != null) {
        throw new IllegalArgumentException(
            "expected one statement, but found a semicolon inside it");
      } else if (token.group("parameter") != null) {
        parameters.add(token.group("parameter"));
        token.appendReplacement(sql, "?");
      } else {
        // JDBC reads ?? as the operator ?, which jsonb uses.
        token.appendReplacement(sql, token.group().equals("?") ? "??" : "$0");
      }
    }
    return new Query(text, token.appendTail(sql).toString(), List.copyOf(parameters));
  }
}
