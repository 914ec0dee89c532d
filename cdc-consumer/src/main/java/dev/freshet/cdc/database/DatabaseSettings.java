package dev.freshet.cdc.database;

import dev.freshet.core.settings.Setting;
import java.net.URL;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;

/** The {@code database} section. */
public record DatabaseSettings(String url, @Nullable String user, @Nullable String password) {
  private static final Pattern URL =
      Pattern.compile(
          "jdbc:postgresql://((?:[\\w.-]+|\\[[\\p{XDigit}:]+])(?::\\d{1,5})?/[^/?]+)(\\?.*)?");

  /** Reads and validates the section. */
  public static DatabaseSettings read(Setting root) {
    Setting section = root.get("database").allowing("url", "user", "password");
    return new DatabaseSettings(
        section.get("url").parse(DatabaseSettings::validUrl),
        section.get("user").isPresent() ? section.get("user").text() : null,
        section.get("password").isPresent() ? section.get("password").verbatim() : null);
  }

  /**
   * Returns the URL if it is usable. The complaint never quotes it, since it may hold a password.
   */
  public static String validUrl(String url) {
    if (!URL.matcher(url).matches()
        || url.matches(".*%(?!\\p{XDigit}{2}).*")
        || Driver.parseURL(url, null) == null) {
      throw new IllegalArgumentException(
          "expected a JDBC URL with one host, such as jdbc:postgresql://localhost:5432/shop");
    }
    return url;
  }

  /** Shows only host, port and database. */
  @Override
  public String toString() {
    return URL.matcher(url).replaceFirst("$1");
  }
}
