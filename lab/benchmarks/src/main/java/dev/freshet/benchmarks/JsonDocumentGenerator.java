package dev.freshet.benchmarks;

import java.time.Instant;
import java.util.Locale;
import java.util.Random;
import java.util.StringJoiner;

/**
 * Generates JSON arrays of invoice lines. As in real rows, the field names repeat and the values
 * vary.
 */
final class JsonDocumentGenerator {
  private static final int WORDS = 2_000;

  private JsonDocumentGenerator() {}

  /**
   * Returns the same text for the same arguments. The array ends with the first line that reaches
   * the size {@code bytes}.
   */
  static String of(int seed, int bytes) {
    Random random = new Random(seed);
    StringJoiner lines = new StringJoiner(",", "[", "]");
    while (lines.length() < bytes) {
      lines.add(
          String.format(
              Locale.ROOT,
              """
              {"id":%d,"sku":"%s","title":"%s %s %s","quantity":%d,"price":%d.%02d,\
              "sold_at":"%s"}\
              """,
              random.nextInt(1_000_000),
              Integer.toHexString(random.nextInt()),
              word(random),
              word(random),
              word(random),
              1 + random.nextInt(9),
              random.nextInt(200),
              random.nextInt(100),
              Instant.ofEpochSecond(1_700_000_000 + random.nextInt(30_000_000))));
    }
    return lines.toString();
  }

  private static String word(Random random) {
    return Integer.toString(new Random(random.nextInt(WORDS)).nextInt(Integer.MAX_VALUE), 36);
  }
}
