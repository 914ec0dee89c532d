package dev.freshet.client.internal.observe;

import org.jspecify.annotations.Nullable;

/**
 * Texts that have been found to be a {@link StatementKind#QUERY} and nothing more, so that the next
 * execution of one need not search it again. Each text has one slot, which a later text may take.
 * Thread-safe, because a race only loses a text.
 */
final class PlainQueryCache {
  private static final int SLOTS = 512;
  private static final int MAX_LENGTH = 4_096;

  private final @Nullable String[] texts = new String[SLOTS];

  boolean contains(String sql) {
    return sql.length() <= MAX_LENGTH && sql.equals(texts[slotOf(sql)]);
  }

  void add(String sql) {
    if (sql.length() <= MAX_LENGTH) {
      texts[slotOf(sql)] = sql;
    }
  }

  private static int slotOf(String sql) {
    return sql.hashCode() & (SLOTS - 1);
  }
}
