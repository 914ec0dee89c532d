package dev.freshet.auditor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingNodeConverter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The arguments that a reader gave are recovered from an entry's name and a variant's field. */
class AuditedEntryTest {
  private static final Map<String, CacheSettings> CACHES =
      DeploymentSettings.readCaches(
          SettingNodeConverter.open(
              Map.of(
                  "caches",
                  Map.of(
                      "row", Map.of("table", "t"),
                      "single",
                          Map.of(
                              "query",
                              "select count(*) from t",
                              "key",
                              List.of(),
                              "depends-on",
                              List.of(Map.of("table", "t"))),
                      "paged",
                          Map.of(
                              "key",
                              List.of("id"),
                              "vary",
                              List.of("page"),
                              "depends-on",
                              List.of(Map.of("table", "t", "key", List.of("id"))))))));

  @Test
  void theKeysPartsAreUnescaped() {
    assertThat(entryOf("row", List.of("a:b", "7")).arguments()).containsExactly("a:b", "7");
  }

  @Test
  void aCacheOfOneValueTakesNoArguments() {
    assertThat(entryOf("single", List.of()).arguments()).isEmpty();
  }

  @Test
  void aVariantsArgumentsFollowTheKey() {
    assertThat(entryOf("paged", List.of("7"), "2").arguments()).containsExactly("7", "2");
  }

  @Test
  void theReadersSpellingReplacesACollatedKey() {
    assertThat(entryOf("row", List.of("rene"), "René").arguments()).containsExactly("René");
    assertThat(entryOf("paged", List.of("rene"), "2", "René").arguments())
        .containsExactly("René", "2");
  }

  @Test
  void onlyVaryingArgumentsAreTyped() {
    assertThat(entryOf("paged", List.of("7"), "-2").typedArguments()).isEqualTo(List.of("7", -2L));
    assertThat(entryOf("paged", List.of("true"), "false").typedArguments())
        .isEqualTo(List.of("true", false));
  }

  @ParameterizedTest
  @ValueSource(strings = {"007", "TRUE", "1.5", "en", ""})
  void textThatNoLongOrBooleanPrintsAsStaysText(String text) {
    assertThat(entryOf("paged", List.of("7"), text).typedArguments()).isEqualTo(List.of("7", text));
  }

  private static AuditedEntry entryOf(String cache, List<String> key, String... field) {
    CacheSettings settings = CACHES.get(cache);
    return AuditedEntry.of(
        settings, EntryName.of(settings.fingerprint(), key), EntryName.join(List.of(field)));
  }
}
