package dev.freshet.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Compares the public API with {@code released-api.txt}, the record of the last release. */
class PublicApiTest {
  private static final List<String> CURRENT = ApiSignatures.ofShippedCode();

  @Test
  void nothingThatWasReleasedHasChanged() throws IOException {
    // A release copies this file over the record.
    Files.write(Path.of("target/current-api.txt"), CURRENT);
    List<String> released = Files.readAllLines(Path.of("released-api.txt"));

    assertThat(released).isNotEmpty();
    assertThat(ApiSignatures.breakingChanges(released, CURRENT)).isEmpty();
  }

  @Test
  void noSignatureNamesAnInternalType() {
    assertThat(CURRENT)
        .noneMatch(line -> line.matches(".*dev\\.freshet\\.(?!(client|spring|warmer)\\.[A-Z]).*"));
  }

  @Test
  void aRemovedMethodIsABreakingChange() {
    List<String> without = CURRENT.stream().filter(line -> !line.contains(" cacheNames(")).toList();

    assertThat(ApiSignatures.breakingChanges(CURRENT, without))
        .singleElement()
        .asString()
        .contains("removed", "cacheNames");
    assertThat(ApiSignatures.breakingChanges(without, CURRENT)).isEmpty();
  }

  @Test
  void aNewAbstractMethodIsABreakingChange() {
    List<String> without = CURRENT.stream().filter(line -> !line.contains(" getFresh(")).toList();

    assertThat(ApiSignatures.breakingChanges(without, CURRENT))
        .singleElement()
        .asString()
        .contains("added", "getFresh");
  }
}
