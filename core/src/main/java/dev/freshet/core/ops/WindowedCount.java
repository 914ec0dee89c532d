package dev.freshet.core.ops;

import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The value of a counter in the {@link FindingStore}. Besides its total, it has its counts in the
 * last two windows of time, so that a reader can tell what loads do now from what they once did.
 *
 * @param lastMs when the counter last grew, by its shard's clock
 * @param current the count in the window of {@code lastMs}
 * @param previous the count in the window before that
 */
public record WindowedCount(long total, long lastMs, long current, long previous) {
  /** The length of a window. Windows begin at its multiples, so it is a stored format. */
  public static final Duration WINDOW = Duration.ofSeconds(150);

  private static final Pattern FORM =
      Pattern.compile("(\\d{1,15}) (\\d{1,15}) (\\d{1,15}) (\\d{1,15})");

  /**
   * Returns the count in the window of a time, and in the window before it.
   *
   * @param timeMs not earlier than {@link #lastMs}
   */
  public long recentAt(long timeMs) {
    long passed = timeMs / WINDOW.toMillis() - lastMs / WINDOW.toMillis();
    return passed <= 0 ? current + previous : passed == 1 ? current : 0;
  }

  static Optional<WindowedCount> parse(String value) {
    Matcher match = FORM.matcher(value);
    return match.matches()
        ? Optional.of(
            new WindowedCount(
                Long.parseLong(match.group(1)),
                Long.parseLong(match.group(2)),
                Long.parseLong(match.group(3)),
                Long.parseLong(match.group(4))))
        : Optional.empty();
  }
}
