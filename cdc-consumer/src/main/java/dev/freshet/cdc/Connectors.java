package dev.freshet.cdc;

import dev.freshet.cdc.database.Connector;
import dev.freshet.cdc.database.DatabaseSettings;
import dev.freshet.cdc.mysql.MySqlConnector;
import dev.freshet.cdc.postgres.PostgresConnector;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Scalars;
import dev.freshet.core.settings.Setting;
import org.jspecify.annotations.Nullable;

/** Chooses a database's package by the JDBC URL. */
public final class Connectors {
  private Connectors() {}

  /** Reads and validates the {@code database} section. */
  public static Connector read(Setting root) {
    Setting password = root.get("database").get("password");
    return read(root, password.isPresent() ? password.verbatim() : null);
  }

  /** Like {@link #read}, without the password. */
  public static Connector readOffline(Setting root) {
    return read(root, null);
  }

  /** Connects to nothing. A complaint never quotes the URL, since it may hold a password. */
  public static Connector of(String url, @Nullable String user, @Nullable String password) {
    return of(new DatabaseSettings(url, user, password, /* creates= */ true));
  }

  private static Connector read(Setting root, @Nullable String password) {
    Setting section =
        root.get("database")
            .allowing("url", "user", "password", "allow-unlimited-wal", "watch-update-time");
    String user = section.get("user").isPresent() ? section.get("user").text() : null;
    boolean creates = Deployment.readCreates(root);
    boolean unlimitedWal = section.get("allow-unlimited-wal").orElse(Scalars::flag, false);
    boolean updateTime = section.get("watch-update-time").orElse(Scalars::flag, true);
    return section
        .get("url")
        .parse(
            url ->
                of(new DatabaseSettings(url, user, password, creates, unlimitedWal, updateTime)));
  }

  private static Connector of(DatabaseSettings settings) {
    return switch (settings.driver()) {
      case "postgresql" -> new PostgresConnector(settings);
      case "mysql", "mariadb" -> new MySqlConnector(settings);
      default -> throw DatabaseSettings.wrongUrl();
    };
  }
}
