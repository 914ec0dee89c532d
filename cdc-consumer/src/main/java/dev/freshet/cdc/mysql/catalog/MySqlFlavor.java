package dev.freshet.cdc.mysql.catalog;

import java.util.Locale;

/** The few differences between MySQL and MariaDB. */
public enum MySqlFlavor {
  MYSQL("MySQL", 8, 0, "performance_schema"),
  MARIADB("MariaDB", 10, 6, "information_schema");

  private final String product;
  private final int minMajorVersion;
  private final int minMinorVersion;
  private final String statusSchema;

  MySqlFlavor(String product, int minMajorVersion, int minMinorVersion, String statusSchema) {
    this.product = product;
    this.minMajorVersion = minMajorVersion;
    this.minMinorVersion = minMinorVersion;
    this.statusSchema = statusSchema;
  }

  public static MySqlFlavor ofVersion(String version) {
    return version.contains("MariaDB") ? MARIADB : MYSQL;
  }

  public String product() {
    return product;
  }

  public String scheme() {
    return "jdbc:" + name().toLowerCase(Locale.ROOT) + ":";
  }

  public String minVersion() {
    return minMajorVersion + "." + minMinorVersion;
  }

  public boolean supports(int major, int minor) {
    return major > minMajorVersion || (major == minMajorVersion && minor >= minMinorVersion);
  }

  /** Returns an SQL expression for one of the server's global status counters. */
  public String status(String name) {
    return "(select cast(variable_value as signed) from %s.global_status where variable_name = '%s')"
        .formatted(statusSchema, name);
  }

  /** Returns the {@code sslMode} that this flavor's JDBC driver uses if the URL has none. */
  public String defaultSslMode() {
    return this == MYSQL ? "PREFERRED" : "disable";
  }

  /**
   * Returns the privileges that are needed to watch prepared XA transactions, as GRANT lists them.
   */
  public String xaPrivileges() {
    return this == MYSQL ? "PROCESS, XA_RECOVER_ADMIN" : "PROCESS";
  }
}
