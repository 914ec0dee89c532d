package dev.freshet.invalidator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.SettingNodeConverter;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RedisKeyResolverTest {
  private final DeploymentSettings deployment =
      DeploymentSettings.readWithRules(
          SettingNodeConverter.open(
              Map.of(
                  "name", "shop",
                  "redis", Map.of("uri", "redis://127.0.0.1:1"),
                  "caches", Map.of("item", Map.of("table", "item")),
                  "evict",
                      List.of(
                          Map.of("table", "item", "key", "app:{{{id}}}:{name}"),
                          Map.of("table", "item", "key", "app:all")))));

  @Test
  void anEntrysKeyIsEscapedAndBeginsWithTheDeploymentsName() {
    Fingerprint item = deployment.cache("item").fingerprint();

    assertThat(keyOf(item, "a:{b}")).isEqualTo("shop:" + item + ":a%3a%7bb%7d");
  }

  @Test
  void aRulesKeyIsItsTemplateWithTheValuesUnescaped() {
    assertThat(keyOf(rule(0), "7", "é:*%+{")).isEqualTo("app:{7}:é:*%+{");
  }

  @Test
  void aRuleWithoutColumnsHasOneKey() {
    assertThat(keyOf(rule(1))).isEqualTo("app:all");
  }

  @Test
  void anUnknownRuleNamesNoKeyOfAnotherProgram() {
    assertThat(keyOf(new Fingerprint("evict(item):AAAAAAAA"), "7"))
        .isEqualTo("shop:evict(item):AAAAAAAA:7");
  }

  private Fingerprint rule(int index) {
    return deployment.rules().get(index).cache().fingerprint();
  }

  private String keyOf(Fingerprint cache, String... parts) {
    return new String(
        new RedisKeyResolver(deployment).keyOf(EntryName.of(cache, List.of(parts))), UTF_8);
  }
}
