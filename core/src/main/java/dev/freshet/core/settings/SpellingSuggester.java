package dev.freshet.core.settings;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the name that was probably meant. */
public final class SpellingSuggester {
  private static final int MAX_COMPARED_LENGTH = 100;
  private static final int MAX_LISTED = 20;

  private SpellingSuggester() {}

  /** Returns a sentence that offers the nearest name, and lists the names if none is close. */
  public static String suggest(String typed, Collection<String> names) {
    Optional<String> nearest =
        names.stream().min(Comparator.comparingInt(name -> distance(typed, name)));
    if (nearest.isEmpty()) {
      return "There are none.";
    }
    boolean close = distance(typed, nearest.get()) <= Math.max(2, nearest.get().length() / 3);
    if (close) {
      return "Did you mean '" + nearest.get() + "'?";
    }
    String all = names.size() <= MAX_LISTED ? ", of: " + String.join(", ", names) : "";
    return "The nearest name is '" + nearest.get() + "'" + all + ".";
  }

  /** Returns a constant's name as settings and commands write it: in lower case, with hyphens. */
  public static String word(String name) {
    return name.toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Whether the text is within two edits of one of the names. */
  public static boolean isTypo(String typed, Collection<String> names) {
    return names.stream().anyMatch(name -> distance(typed, name) <= 2);
  }

  /** The Levenshtein distance, without regard to case. */
  private static int distance(String typed, String name) {
    String a =
        typed.substring(0, Math.min(typed.length(), MAX_COMPARED_LENGTH)).toLowerCase(Locale.ROOT);
    String b = name.toLowerCase(Locale.ROOT);
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 0; i < a.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (a.charAt(i) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
