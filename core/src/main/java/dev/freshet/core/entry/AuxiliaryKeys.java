package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** Derives the Redis keys of an entry's chunks, copies and hand-offs from the entry's own key. */
final class AuxiliaryKeys {
  private AuxiliaryKeys() {}

  /**
   * Appends {@code %%} and the purpose. The result cannot collide with an entry's key, in which hex
   * digits follow every {@code %}.
   */
  static byte[] of(byte[] key, String purpose) {
    byte[] suffix = ("%%" + purpose).getBytes(UTF_8);
    return ByteBuffer.allocate(key.length + suffix.length).put(key).put(suffix).array();
  }
}
