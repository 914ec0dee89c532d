package dev.freshet.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import net.jpountz.xxhash.XXHash64;
import net.jpountz.xxhash.XXHashFactory;

/**
 * Short hashes that tell versions of a text apart. They are not cryptographic, so they cannot
 * protect a secret.
 */
public final class TextDigest {
  private static final XXHash64 HASH = XXHashFactory.safeInstance().hash64();

  private TextDigest() {}

  /** Returns 48 bits of the text's xxHash, as eight characters that are safe in a Redis key. */
  public static String of(String text) {
    byte[] hash = ByteBuffer.allocate(8).putLong(hash(text)).array();
    return Base64.getUrlEncoder().encodeToString(Arrays.copyOf(hash, 6));
  }

  /** Returns the text's xxHash64. */
  public static long hash(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return HASH.hash(bytes, 0, bytes.length, 0);
  }
}
