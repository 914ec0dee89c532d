package dev.freshet.client;

import org.jspecify.annotations.Nullable;

/**
 * Reads one value from the database.
 *
 * <p>The promises hold if it reads committed rows from the primary, in a snapshot begun after it
 * was called, and only from tables that its cache lists under {@code depends-on}. It runs on one of
 * Freshet's threads, outside the reader's transaction, and is interrupted at {@code load-timeout}.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
@FunctionalInterface
public interface Loader<K, V> {
  /** Returns the value, or null if there is no such row. */
  @Nullable V load(K key) throws Exception;
}
