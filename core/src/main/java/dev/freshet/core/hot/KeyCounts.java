package dev.freshet.core.hot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.freshet.core.key.EntryName;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Read counts or read rates for a set of keys, over the period between {@code from} and {@code to}.
 * The layout is in docs/formats.md.
 *
 * @param from milliseconds of the writer's wall clock
 */
public record KeyCounts(long from, long to, Map<EntryName, Long> counts) {
  /** The empty result for bytes that cannot be decoded. */
  public static final KeyCounts NONE = new KeyCounts(0, 0, Map.of());

  private static final Pattern HEAD = Pattern.compile("1 (\\d{1,15}) (\\d{1,15})");
  private static final Pattern LINE = Pattern.compile("(\\d{1,15}) ([^:]+:[^:]+:\\P{Cc}*)");

  /** Returns {@link #NONE} if the bytes are missing, damaged or of a later version. */
  public static KeyCounts decode(byte @Nullable [] bytes) {
    String[] lines = bytes == null ? new String[] {""} : new String(bytes, UTF_8).split("\n", -1);
    Matcher head = HEAD.matcher(lines[0]);
    if (!head.matches()) {
      return NONE;
    }
    Map<EntryName, Long> counts = new LinkedHashMap<>();
    for (int i = 1; i < lines.length; i++) {
      Matcher line = LINE.matcher(lines[i]);
      if (!line.matches()) {
        return NONE;
      }
      counts.put(new EntryName(line.group(2)), Long.parseLong(line.group(1)));
    }
    return new KeyCounts(Long.parseLong(head.group(1)), Long.parseLong(head.group(2)), counts);
  }

  /** Returns up to {@code limit} keys with the highest counts, in descending order. */
  public static Map<EntryName, Long> busiest(Map<EntryName, Long> counts, int limit) {
    return counts.entrySet().stream()
        .sorted(Map.Entry.<EntryName, Long>comparingByValue().reversed())
        .limit(limit)
        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, Long::max, LinkedHashMap::new));
  }

  /**
   * Returns the busiest keys, up to {@code limit} keys and {@code maxCharacters} of names in total.
   */
  public static Map<EntryName, Long> busiest(
      Map<EntryName, Long> counts, int limit, int maxCharacters) {
    Map<EntryName, Long> kept = new LinkedHashMap<>();
    int characters = 0;
    for (Map.Entry<EntryName, Long> key : busiest(counts, limit).entrySet()) {
      characters += key.getKey().text().length();
      if (characters > maxCharacters) {
        break;
      }
      kept.put(key.getKey(), key.getValue());
    }
    return kept;
  }

  /** Returns the same counts, with the period shifted so that it ends at {@code end}. */
  KeyCounts endingAt(long end) {
    return new KeyCounts(end - (to - from), end, counts);
  }

  /** Returns the stored form. */
  public byte[] encode() {
    StringBuilder text = new StringBuilder("1 " + from + " " + to);
    counts.forEach((name, count) -> text.append('\n').append(count).append(' ').append(name));
    return text.toString().getBytes(UTF_8);
  }
}
