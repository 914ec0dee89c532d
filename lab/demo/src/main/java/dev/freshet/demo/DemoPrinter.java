package dev.freshet.demo;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/** Prints the show. */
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
