package dev.freshet.server.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ProgressBarTest {
  private final StringWriter out = new StringWriter();

  @Test
  void aTerminalShowsTheShareOfAGuessThatWasTooLowAsUnfinishedAndIsWipedAtTheEnd() {
    String line = "[" + "#".repeat(29) + ".] 99%  2,500 of about 2,500 keys";

    try (ProgressBar bar = new ProgressBar(new PrintWriter(out), /* redraws= */ true)) {
      bar.show(2_500, 1_000);
    }

    assertThat(out).hasToString("\r" + line + "\r" + " ".repeat(line.length()) + "\r");
  }
}
