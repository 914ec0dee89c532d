package dev.freshet.cdc;

import dev.freshet.core.redis.Tokens;
import java.util.OptionalLong;

/** The texts of one run's beats, as they go through the database's log. */
final class Beats {
  private final String prefix = Tokens.next() + " ";
  private long count;

  /** Returns a text that no other beat has. The time must be taken before the beat is committed. */
  String next(long time) {
    return prefix + ++count + " " + time;
  }

  /** Returns a beat's time; empty if it is from another run. */
  OptionalLong timeOf(String text) {
    return text.startsWith(prefix)
        ? OptionalLong.of(Long.parseLong(text.substring(text.lastIndexOf(' ') + 1)))
        : OptionalLong.empty();
  }
}
