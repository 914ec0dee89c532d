package dev.freshet.demo;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/** Prints the demo's headings and commentary to standard output. */
final class DemoPrinter {
  private DemoPrinter() {}

  static void heading(String text) {
    System.out.println("\n" + text);
  }

  @FormatMethod
  static void say(String format, Object... values) {
    System.out.println("   " + String.format(Locale.ROOT, format, values));
  }
}
