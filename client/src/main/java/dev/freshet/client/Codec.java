package dev.freshet.client;

import dev.freshet.client.internal.codec.JsonCodec;
import dev.freshet.client.internal.codec.PlainCodecs;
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
   * Returns a deep copy of a value that the near cache keeps, or the value itself if this codec
   * makes no copies. Readers share a value only if it is deeply immutable. Any other is decoded
   * again for each reader, so override this only where a copy is quicker than that.
   */
  default V copy(V shared) {
    return shared;
  }

  /** Returns a codec for text in UTF-8. On a table or query cache it gives the JSON itself. */
  static Codec<String> string() {
    return PlainCodecs.STRING;
  }

  /** Returns a codec that stores bytes as they are. Each reader gets an array of its own. */
  static Codec<byte[]> bytes() {
    return PlainCodecs.BYTES;
  }

  /**
   * Returns a codec for one JSON value, such as the row of a {@code table} cache. The column {@code
   * track_id} fills the property {@code trackId}; columns without a property are ignored. A
   * property without a column, a null for a primitive, and a number that does not fit its property
   * each fail the read.
   */
  static <V> Codec<V> json(Class<V> type) {
    return JsonCodec.of(type);
  }

  /**
   * Returns a codec for a JSON array, such as the rows of a {@code query} cache. Its lists cannot
   * be modified.
   */
  static <E> Codec<List<E>> jsonList(Class<E> elementType) {
    return JsonCodec.listOf(elementType);
  }
}
