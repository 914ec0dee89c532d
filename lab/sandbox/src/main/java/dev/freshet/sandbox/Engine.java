package dev.freshet.sandbox;

/** A kind of database server. */
public enum Engine {
  POSTGRESQL("PostgreSQL", Program.POSTGRES),
  MYSQL("MySQL", Program.MYSQL),
  MARIADB("MariaDB", Program.MARIADB);

  private final String product;
  private final Program program;

  Engine(String product, Program program) {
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

  Program program() {
    return program;
  }
}
