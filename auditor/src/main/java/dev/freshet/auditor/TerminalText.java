package dev.freshet.auditor;

import com.google.common.base.Ascii;
import java.util.Locale;
import java.util.regex.Pattern;

/** Formats sizes and untrusted text for a terminal. */
public final class TerminalText {
  private static final int MAX_CHARACTERS = 200;
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

  private TerminalText() {}

  /** Formats a size in B, kB or MB. */
  public static String size(long bytes) {
    if (bytes < 1_000_000) {
      return bytes < 1_000 ? bytes + " B" : bytes / 1_000 + " kB";
    }
    return String.format(Locale.ROOT, "%,.1f MB", bytes / 1e6);
  }

  /**
   * Truncates the text, and escapes unprintable characters. Another program's key may have any
   * length, and may contain terminal control sequences.
   */
  public static String of(String text) {
    return UNPRINTABLE
        .matcher(Ascii.truncate(text, MAX_CHARACTERS, "..."))
        .replaceAll(match -> "\\\\u%04x".formatted(match.group().codePointAt(0)));
  }
}
