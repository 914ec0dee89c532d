package dev.freshet.client;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads many values from the database at once, under the same conditions as a {@link Loader}.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
@FunctionalInterface
public interface BulkLoader<K, V> {
  /** Returns the values of at least one key. A key that it leaves out has no row. */
  Map<K, ? extends @Nullable V> loadAll(Set<K> keys) throws Exception;
}
