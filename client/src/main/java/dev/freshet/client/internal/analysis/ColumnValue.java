package dev.freshet.client.internal.analysis;

import dev.freshet.core.key.KeyType;

/**
 * A value of a column. It is row data, and so has no text form for logs.
 *
 * @param spelled as {@link KeyType#spelled} gives it, for a query
 * @param canonical as {@link KeyType#canonical} gives it, for a tag
 */
record ColumnValue(String spelled, String canonical) {
  /** Throws {@link IllegalArgumentException} if the value does not fit the type. */
  static ColumnValue of(KeyType type, Object value) {
    String spelled = type.spelled(value);
    return new ColumnValue(spelled, type.isCollated() ? type.canonical(value) : spelled);
  }

  @Override
  public String toString() {
    return "a value";
  }
}
