package dev.freshet.sandbox;

/** A kind of database server. */
public enum DatabaseEngine {
  POSTGRESQL("PostgreSQL", ExternalProgram.POSTGRES),
  MYSQL("MySQL", ExternalProgram.MYSQL),
  MARIADB("MariaDB", ExternalProgram.MARIADB);

  private final String product;
  private final ExternalProgram program;

  DatabaseEngine(String product, ExternalProgram program) {
    this.product = product;
    this.program = program;
  }

  /** Returns the product's name, for messages. */
  public String product() {
    return product;
  }

  /** Returns whether the server is installed, or a package manager on this machine offers it. */
  public boolean isAvailable() {
    return program.isAvailable();
  }

  ExternalProgram program() {
    return program;
  }
}
