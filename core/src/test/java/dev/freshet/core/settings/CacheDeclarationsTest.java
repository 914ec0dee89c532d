package dev.freshet.core.settings;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.core.key.EntryName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a cache may say beyond its table and key, and {@code evict} rules. */
class CacheDeclarationsTest {
  private static final String PAGE =
      """
      caches:
        page:
          key: [id, email]
          vary: [locale]
          fold: {email: lower}
          version: 2
          depends-on:
            - {table: a, key: [id, email], columns: [x, y]}
            - {table: b, via: "select id, email from a where b = :id", max-keys: 5}
      evict:
        - {table: a, key: "app::{id}", scan-on-flush: true}
      """;

  @TempDir Path folder;

  @Test
  void fingerprintsOfVersion1StayTheSame() throws IOException {
    assertThat(read(PAGE).cachesAndRules())
        .extracting(cache -> cache.fingerprint().text())
        .containsExactly("page:NIEQS1oQ", "evict(a):HjrLceS_");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          [locale]       | [locale, sort] | true
          {email: lower} | lower          | true
          version: 2     | version: 3     | true
          [x, y]         | [x]            | true
          where b        | where c        | true
          [x, y]         | [y, x]         | false
          max-keys: 5    | max-keys: 6    | false
          """)
  void aFingerprintFollowsWhatDefinesTheValues(String before, String after, boolean differs)
      throws IOException {
    Fingerprint changed = read(PAGE.replace(before, after)).cache("page").fingerprint();

    assertThat(changed.equals(read(PAGE).cache("page").fingerprint())).isNotEqualTo(differs);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [locale]       | [id]               | vary: id is part of the key already
          {email: lower} | {mail: lower}      | Did you mean 'email'?
          {email: lower} | upper              | expected lower
          version: 2     | on-change: refresh | cannot refresh a cache with
          [x, y]         | []                 | columns: names no column
          b = :id        | b = 1              | must use a column of the changed row
          max-keys: 5    | key: [id, email]   | cannot be combined with
          columns: [x, y] | max-keys: 5       | and there is none
          app::{id}      | app::{id           | or be doubled
          app::{id}      | app::{{id}         | or be doubled
          app::{id}      | {id}:app           | would delete too much
          app::{id}      | shop::{id}         | would delete too much
          scan-on-flush  | or-flush           | a flush deletes nothing
          """)
  void aMistakeGetsItsCause(String right, String wrong, String message) {
    assertThatThrownBy(() -> read(PAGE.replace(right, wrong)))
        .isInstanceOf(InvalidSettingsException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aTemplateRendersAnyTextAsItIsAndMatchesNoMore() {
    Random random = new Random(7);
    for (int i = 0; i < 1_000; i++) {
      List<String> texts =
          Stream.generate(
                  () ->
                      random
                          .ints(random.nextInt(5), 0, 10)
                          .mapToObj(at -> "{}:%*\\$1é+".substring(at, at + 1))
                          .collect(joining()))
              .limit(4)
              .toList();
      String before = texts.get(0).replace("{", "{{").replace("}", "}}");
      KeyTemplate template = KeyTemplate.parse(before + "{a}{b}" + before + "{a}");
      EntryName name = EntryName.of(new Fingerprint("c:h"), texts.subList(1, 3));

      assertThat(template.render(name.parts()))
          .isEqualTo(texts.get(0) + texts.get(1) + texts.get(2) + texts.get(0) + texts.get(1));
    }
    assertThat(KeyTemplate.parse("a*?[]\\{{{id}}}").glob()).isEqualTo("a\\*\\?\\[\\]\\\\{*}");
  }

  private DeploymentSettings read(String text) throws IOException {
    return DeploymentSettings.readWithRules(
        SettingsFile.open(
            Files.writeString(
                folder.resolve("freshet.yaml"),
                "name: shop\nredis: {uri: 'redis://localhost'}\n" + text)));
  }
}
