package dev.freshet.cdc.database;

import java.net.URL;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The {@code database} section. */
public record DatabaseSettings(String url, @Nullable String user, @Nullable String password) {
  private static final Pattern URL =
      Pattern.compile(
          "jdbc:(?<driver>\\w+)://(?<place>(?<host>[\\w.-]+|\\[[\\p{XDigit}:]+])(?::(?<port>\\d{1,5}))?/(?<database>[^/?]+))(?:\\?(?<options>.*))?");

  /** Throws {@link IllegalArgumentException} unless the URL names one host and a database. */
  public DatabaseSettings {
    if (!URL.matcher(url).matches() || url.matches(".*%(?!\\p{XDigit}{2}).*")) {
      throw wrongUrl();
    }
  }

  /** Returns the complaint about any URL that cannot be used. */
  public static IllegalArgumentException wrongUrl() {
    return new IllegalArgumentException(
        "expected a JDBC URL with one host, such as jdbc:postgresql://localhost:5432/shop");
  }

  /** Returns the word after {@code jdbc:}. */
  public String driver() {
    return part("driver");
  }

  /** Shows only host, port and database. */
  @Override
  public String toString() {
    return part("place");
  }

  private String part(String name) {
    return URL.matcher(url).replaceFirst("${" + name + "}");
  }
}
