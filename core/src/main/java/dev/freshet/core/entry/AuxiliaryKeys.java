package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** Names the keys that belong to an entry's key. */
final class AuxiliaryKeys {
  private AuxiliaryKeys() {}

  /** In an entry's name, hex digits follow every {@code %}; so this is no entry's key. */
  static byte[] of(byte[] key, String purpose) {
    byte[] suffix = ("%%" + purpose).getBytes(UTF_8);
    return ByteBuffer.allocate(key.length + suffix.length).put(key).put(suffix).array();
  }
}
