package dev.freshet.core.redis;

import java.security.SecureRandom;
import java.util.HexFormat;

/** Random tokens for leases and generations. They are text, because Lua's numbers are doubles. */
public final class RandomTokens {
  // Processes that start together must not draw the same sequence.
  private static final SecureRandom RANDOM = new SecureRandom();

  private RandomTokens() {}

  /** Returns 16 hex digits. */
  public static String next() {
    return HexFormat.of().toHexDigits(RANDOM.nextLong());
  }
}
