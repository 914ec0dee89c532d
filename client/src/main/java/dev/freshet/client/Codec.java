package dev.freshet.client;

import java.io.IOException;
import java.util.List;

/**
 * Turns values into the bytes that Redis holds, and back.
 *
 * @param <V> the type of the values
 */
public interface Codec<V> {
  /** Returns the bytes for a value that an application's loader returned. */
  byte[] encode(V value) throws IOException;

  /** Returns the value. If this throws for an entry in Redis, the entry is loaded again. */
  V decode(byte[] bytes) throws IOException;

  /**
   * Returns a codec for one JSON value, such as the row of a {@code table} cache. The column {@code
   * track_id} fills the property {@code trackId}; columns without a property are ignored.
   */
  static <V> Codec<V> json(Class<V> type) {
    return JsonCodec.of(type);
  }

  /** Returns a codec for a JSON array, such as the rows of a {@code query} cache. */
  static <E> Codec<List<E>> jsonList(Class<E> elementType) {
    return JsonCodec.listOf(elementType);
  }
}
