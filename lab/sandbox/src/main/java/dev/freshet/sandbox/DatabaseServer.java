package dev.freshet.sandbox;

import java.nio.file.Path;
import java.util.List;

/** A server whose log is ready to be captured, and which trusts every loopback connection. */
public interface DatabaseServer {
  /** Creates a database and returns it. */
  Database createDatabase(String name);

  /** Returns a database that exists. */
  Database database(String name);

  /**
   * Runs a script with the server's own shell, beginning in a new database and going on after
   * errors.
   */
  Loaded load(String database, Path script);

  /** Returns the command that opens that shell on a database. */
  String shellCommand(String database);

  /** Returns the command that runs one statement in it. */
  String shellCommand(String database, String statement);

  /** Shuts down cleanly. */
  void stop();

  /** Stops at once, so that the next start runs crash recovery. */
  void crash();

  /** Starts again on the same port, with the same data. */
  void start();

  /**
   * The outcome of a script.
   *
   * @param database the one that it ended in: a dump may create its own and connect to it
   * @param errors a line for each statement that failed, such as one that names an unknown owner
   */
  record Loaded(String database, List<String> errors) {}
}
