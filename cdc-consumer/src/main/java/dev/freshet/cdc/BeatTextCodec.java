package dev.freshet.cdc;

import dev.freshet.cdc.database.LogEvent;
import dev.freshet.core.redis.RandomTokens;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Creates and parses the texts that one run's beats carry through the database's log. A text has
 * the form {@code <run token> <number> <time>}.
 */
final class BeatTextCodec {
  private final String prefix = RandomTokens.next() + " ";
  private final AtomicLong count = new AtomicLong();

  /** Returns a unique text for a new beat. The time must be taken before the beat is committed. */
  String next(long time) {
    return prefix + count.incrementAndGet() + " " + time;
  }

  /** Returns a beat's time; empty if the beat is from another run. */
  OptionalLong timeOf(String text) {
    return text.startsWith(prefix)
        ? OptionalLong.of(Long.parseLong(text.substring(text.lastIndexOf(' ') + 1)))
        : OptionalLong.empty();
  }

  /**
   * Returns the text that identifies a beat in a checkpoint. It starts with the text of the last
   * beat that was written to the log, which a later run must find there again. If the given beat is
   * a later, unwritten one, its time is appended.
   */
  String checkpointText(LogEvent.BeatSeen beat) {
    return beat.text().equals(beat.written())
        ? beat.text()
        : beat.written() + " " + timeOf(beat.text()).orElseThrow();
  }

  /** Whether a checkpoint's text refers to the given beat from the log. */
  static boolean checkpointRefersTo(String checkpointText, String written) {
    return (checkpointText + " ").startsWith(written + " ");
  }

  /**
   * Returns how many beats have been issued. A beat with a higher number commits after this call.
   */
  long issued() {
    return count.get();
  }

  /** Returns the sequence number of one of this run's beats, counting from 1. */
  long numberOf(String text) {
    return Long.parseLong(text.substring(prefix.length(), text.lastIndexOf(' ')));
  }
}
