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

  /** Returns the name that people know it by. */
  public String product() {
    return product;
  }

  /** Whether this machine has it, or a package manager that offers it. */
  public boolean isAvailable() {
    return program.isAvailable();
  }

  ExternalProgram program() {
    return program;
  }
}
