package dev.freshet.cdc.mysql.binlog;

/**
 * Thrown if one event cannot be understood, though later events may be. The message has no row
 * data.
 */
final class UnreadableEventException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  UnreadableEventException(String reason) {
    super(reason, null, false, false);
  }
}
