package dev.freshet.auditor;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TerminalTextTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "0 | 0 B",
        "999 | 999 B",
        "1000 | 1 kB",
        "999999 | 999 kB",
        "1000000 | 1.0 MB",
        "1234560000 | 1,234.6 MB"
      })
  void sizesAreInDecimalUnits(long bytes, String text) {
    assertThat(TerminalText.size(bytes)).isEqualTo(text);
  }

  @ParameterizedTest
  @ValueSource(ints = {0x00, 0x0a, 0x1b, 0x7f, 0x9b, 0x2028, 0x2029, 0x202e})
  void aCharacterThatATerminalWouldObeyIsEscaped(int character) {
    assertThat(TerminalText.of("a" + Character.toString(character) + "b"))
        .isEqualTo("a\\u%04xb".formatted(character));
  }

  @Test
  void printableTextIsUnchanged() {
    assertThat(TerminalText.of("café {東京} $1 \\")).isEqualTo("café {東京} $1 \\");
  }

  @Test
  void textIsCutTo200Characters() {
    assertThat(TerminalText.of("k".repeat(200))).isEqualTo("k".repeat(200));
    assertThat(TerminalText.of("k".repeat(201))).isEqualTo("k".repeat(197) + "...");
  }
}
