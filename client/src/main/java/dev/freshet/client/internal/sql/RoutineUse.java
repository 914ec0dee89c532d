package dev.freshet.client.internal.sql;

/** A place at which a statement may run a function. */
public record RoutineUse(RoutineSyntax syntax, String name) {
  /** How the statement calls the function. */
  public enum RoutineSyntax {
    /** By a name that may be a built-in function's. */
    CALL,
    /** The same, with at most one argument on PostgreSQL and with none on MySQL. */
    SHORT_CALL,
    /** In a way that never reaches a built-in function, such as with a schema of the user's. */
    USER_CALL,
    /** By a PostgreSQL operator, or by a keyword that stands for one. */
    OPERATOR,
    /** By a PostgreSQL cast of a literal or a parameter to the named type. */
    CONSTANT_CAST,
    /** By any other PostgreSQL cast. */
    CAST,
    /** By reading or setting a MySQL variable, whose name is left out. */
    VARIABLE
  }
}
