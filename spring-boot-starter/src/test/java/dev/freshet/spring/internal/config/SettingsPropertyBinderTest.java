package dev.freshet.spring.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingNodeConverter;
import dev.freshet.core.settings.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

class SettingsPropertyBinderTest {
  private static final String CACHES =
      """
      caches:
        owner_page: {max-staleness: 2s, near: off, hot-above: off, jitter: 5%, beta: 0.5}
        byEmail:
          key: [email]
          fold: lower
          vary: [locale]
          version: 2
          ttl: none
          depends-on:
            - {table: customer, key: [email], columns: [email, name], or-flush: true}
            - {table: note, via: "select email from customer where id = :customer_id", max-keys: 5}
        pair: {key: [a, b], fold: {b: lower}, depends-on: [{table: t, key: [a, b]}]}
        genres: {key: [], depends-on: [{table: genre}]}
        track: {table: track, bloom: true, on-change: refresh, warm: {at-start: true}}
      """;

  private final StandardEnvironment environment = new StandardEnvironment();

  @Test
  void propertiesMeanWhatTheSameLinesMeanInAFile(@TempDir Path folder) throws IOException {
    String settings = "name: shop\nredis: {uri: 'redis-sentinel://a:1,b:2#main'}\n" + CACHES;
    addYaml("freshet:\n" + settings.indent(2));
    Path file = Files.writeString(folder.resolve("freshet.yaml"), "watch: all\n" + settings);

    DeploymentSettings bound = read();

    assertThat(bound.caches()).isEqualTo(DeploymentSettings.read(SettingsFile.open(file)).caches());
    assertThat(bound.watch().all()).isTrue();
    assertThat(bound.redis()).hasToString("a:1, b:2");
  }

  @Test
  void eachSettingOfACacheHasAProperty() throws IOException {
    String reader =
        Files.readString(
            Path.of("../core/src/main/java/dev/freshet/core/settings/CacheSectionReader.java"));
    String allowed =
        reader.substring(
            reader.indexOf("section.allowing("),
            reader.indexOf(");", reader.indexOf("section.allowing(")));

    assertThat(
            Pattern.compile("\"(.+?)\"")
                .matcher(allowed)
                .results()
                .map(name -> name.group(1).replace("-", "")))
        .hasSameElementsAs(
            Stream.of(CacheProperties.class.getRecordComponents())
                .map(property -> property.getName().toLowerCase(Locale.ROOT))
                .toList());
  }

  @Test
  void profilesPlaceholdersAndVariablesApply() throws IOException {
    addYaml(
        "freshet: {name: shop, redis: {uri: '${app.redis}'}, caches: {page: {key: [a, b],"
            + " depends-on: [{table: t}]}}}");
    addYaml("app.redis: redis://cache:7000\nfreshet.caches.page: {key: [c], absentTtl: 7s}");
    environment
        .getPropertySources()
        .addFirst(
            new SystemEnvironmentPropertySource(
                "test-systemEnvironment", Map.of("FRESHET_CACHES_PAGE_MAXSTALENESS", "9s")));

    DeploymentSettings bound = read();

    assertThat(bound.redis()).hasToString("cache:7000");
    assertThat(bound.cache("page").key()).containsExactly("c");
    assertThat(bound.cache("page").tuning().absentTtl()).hasSeconds(7);
    assertThat(bound.cache("page").tuning().maxStaleness()).hasSeconds(9);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          redis.pasword: hunter2             | freshet.redis.pasword: unknown property
          redis.password: hunter2${NO_SUCH}  | freshet.redis.password: has a placeholder without a value
          caches.page.max-stalenes: 1s       | freshet.caches.page.max-stalenes: unknown property
          caches.page.max-staleness: 1       | caches.page.max-staleness: expected a number with a unit
          """)
  void aMistakeNamesItsPropertyAndNoSecret(String line, String message) throws IOException {
    addYaml("freshet.name: shop\nfreshet.redis.uri: redis://cache\nfreshet." + line);

    assertThatThrownBy(this::read)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {}                                                     | {uri=redis://localhost:6379/0}
          {host: cache, port: 7000, database: 2, password: ''}   | {uri=redis://cache:7000/2}
          {host: '::1', username: u, password: 'p@/#'}           | {uri=redis://[::1]:6379/0, password=p@/#, user=u}
          {url: 'redis://u:p@cache:1', host: x, ssl.bundle: b}   | {uri=rediss://u:p@cache:1}
          {ssl: {bundle: b, enabled: false}}                     | {uri=redis://localhost:6379/0}
          {cluster.nodes: 'a:1,b:2', ssl.enabled: true}          | {uri=[rediss://a:1, rediss://b:2]}
          {sentinel: {master: m, nodes: ['a:1', 'b:2'], password: s}} | {uri=redis-sentinel://a:1,b:2/0#m, sentinel-password=s}
          """)
  void bootsRedisPropertiesBecomeTheRedisSection(String properties, String section)
      throws IOException {
    addYaml("spring.data.redis: " + properties);

    Map<String, Object> redis = new SettingsPropertyBinder(environment).bindBootRedis().toSection();

    assertThat(redis).hasToString(section);
    assertThat(
            DeploymentSettings.read(
                    SettingNodeConverter.open(
                        Map.of("name", "shop", "watch", "all", "redis", redis)))
                .redis()
                .uris())
        .isNotEmpty();
  }

  private DeploymentSettings read() {
    return DeploymentSettings.read(
        SettingNodeConverter.open(new SettingsPropertyBinder(environment).bindTree()));
  }

  private void addYaml(String text) throws IOException {
    new YamlPropertySourceLoader()
        .load(text, new ByteArrayResource(text.getBytes(UTF_8)))
        .forEach(environment.getPropertySources()::addFirst);
  }
}
