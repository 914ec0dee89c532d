package dev.freshet.server.command;

import com.google.common.base.Strings;
import com.google.common.util.concurrent.RateLimiter;
import java.io.PrintWriter;
import java.util.Locale;

/**
 * Shows progress by redrawing one line of a terminal or, without a terminal, by printing a line
 * every five seconds.
 */
final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 30;

  private final PrintWriter out;
  private final boolean redraws;
  private final RateLimiter drawLimiter;
  private int drawnLength;

  ProgressBar(PrintWriter out, boolean redraws) {
    this.out = out;
    this.redraws = redraws;
    this.drawLimiter = RateLimiter.create(redraws ? 10 : 0.2);
    if (!redraws) {
      // Use up the first permit, so that a run that ends within seconds prints no line.
      drawLimiter.acquire();
    }
  }

  /** {@code expected} is only an estimate, so the bar stops at 99%. */
  void show(long done, long expected) {
    if (!drawLimiter.tryAcquire()) {
      return;
    }
    double fraction = Math.min(0.99, (double) done / Math.max(1, expected));
    String bar = Strings.padEnd("#".repeat((int) (fraction * WIDTH)), WIDTH, '.');
    String line =
        String.format(
            Locale.ROOT,
            "[%s] %2.0f%%  %,d of about %,d keys",
            bar,
            100 * fraction,
            done,
            Math.max(done, expected));
    out.print(redraws ? "\r" + line : line + System.lineSeparator());
    out.flush();
    drawnLength = line.length();
  }

  @Override
  public void close() {
    if (redraws) {
      out.print("\r" + " ".repeat(drawnLength) + "\r");
      out.flush();
    }
  }
}
