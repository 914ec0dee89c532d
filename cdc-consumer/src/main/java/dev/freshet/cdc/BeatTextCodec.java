package dev.freshet.cdc;

import dev.freshet.cdc.database.LogEvent;
import dev.freshet.core.redis.RandomTokens;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/** The texts of one run's beats, as they go through the database's log. */
final class BeatTextCodec {
  private final String prefix = RandomTokens.next() + " ";
  private final AtomicLong count = new AtomicLong();

  /** Returns a text that no other beat has. The time must be taken before the beat is committed. */
  String next(long time) {
    return prefix + count.incrementAndGet() + " " + time;
  }

  /** Returns a beat's time; empty if it is from another run. */
  OptionalLong timeOf(String text) {
    return text.startsWith(prefix)
        ? OptionalLong.of(Long.parseLong(text.substring(text.lastIndexOf(' ') + 1)))
        : OptionalLong.empty();
  }

  /**
   * Returns how a checkpoint names a beat: by the last one that was written to the log, which a
   * later run must meet again, and by its own time if it is a later one.
   */
  String checkpointText(LogEvent.BeatSeen beat) {
    return beat.text().equals(beat.written())
        ? beat.text()
        : beat.written() + " " + timeOf(beat.text()).orElseThrow();
  }

  /** Whether a checkpoint's text names this beat of the log. */
  static boolean isNamedBy(String checkpointText, String written) {
    return (checkpointText + " ").startsWith(written + " ");
  }

  /** Returns how many beats have been issued. Any later one is committed after this call. */
  long issued() {
    return count.get();
  }

  /** Returns which of this run's beats this is, from 1. */
  long numberOf(String text) {
    return Long.parseLong(text.substring(prefix.length(), text.lastIndexOf(' ')));
  }
}
