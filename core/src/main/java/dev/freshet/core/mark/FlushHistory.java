package dev.freshet.core.mark;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How often one shard has flushed one cache since its mark was created, with the time and cause of
 * the last flush.
 *
 * @param time by the shard's clock
 */
public record FlushHistory(long count, long time, String cause) {
  private static final Pattern FORM =
      Pattern.compile("(\\d{1,15}) (\\d{1,15}) (.*)", Pattern.DOTALL);

  static Optional<FlushHistory> decode(String field) {
    Matcher match = FORM.matcher(field);
    return match.matches()
        ? Optional.of(
            new FlushHistory(
                Long.parseLong(match.group(1)), Long.parseLong(match.group(2)), match.group(3)))
        : Optional.empty();
  }
}
