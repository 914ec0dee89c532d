package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FreshetSettingsTest {
  @TempDir Path folder;

  @Test
  void everySettingMeansWhatItDoesInAFile() throws IOException {
    Path file =
        declare(
            """
            {query: "select '$${x}' from t where id = :id", key: [id],
               depends-on: [{table: t, key: [id]}, {table: s.u}],
               max-staleness: 3s, clock-skew: 10ms, when-behind: serve-stale, near: all, near-size: 1MiB,
               hot-above: 50/s,
               ttl: 2h, absent-ttl: 2m, jitter: 2.5%, beta: 0.5, load-timeout: 4s, max-loads: 3,
               compress-above: 2kB}
            """);
    FreshetSettings inCode =
        FreshetSettings.named("shop")
            .redis("redis://127.0.0.1:1")
            .cache(
                "c",
                cache ->
                    cache
                        .query("select '${x}' from t where id = :id")
                        .key("id")
                        .dependsOn("t", "id")
                        .dependsOn("s.u")
                        .maxStaleness(Duration.ofSeconds(3))
                        .clockSkew(Duration.ofMillis(10))
                        .whenBehind(FreshetSettings.WhenBehind.SERVE_STALE)
                        .near(FreshetSettings.Near.ALL)
                        .nearSize(1 << 20)
                        .hotAbove(50)
                        .ttl(Duration.ofHours(2))
                        .absentTtl(Duration.ofMinutes(2))
                        .jitter(0.025)
                        .beta(0.5)
                        .loadTimeout(Duration.ofSeconds(4))
                        .maxLoads(3)
                        .compressAbove(2_000));

    assertThat(DeploymentSettings.read(inCode.open()).caches())
        .isEqualTo(DeploymentSettings.read(SettingsFile.open(file)).caches());
  }

  @Test
  void variantsAndJoinsMeanWhatTheyDoInAFile() throws IOException {
    Path file =
        declare(
            """
            {key: [email, shop], vary: [page], max-variants: 7, fold: {email: lower}, version: b, depends-on: [{table: t, key: [e, s], columns: [name]}, {table: u, via: "select e, s from t where u = :id"}]}
            """);
    FreshetSettings inCode =
        FreshetSettings.named("shop")
            .redis("redis://127.0.0.1:1")
            .cache(
                "c",
                cache ->
                    cache
                        .key("email", "shop")
                        .vary("page")
                        .maxVariants(7)
                        .foldLower("email")
                        .version("b")
                        .dependsOn("t", t -> t.key("e", "s").columns("name"))
                        .dependsOn("u", u -> u.via("select e, s from t where u = :id")));

    assertThat(DeploymentSettings.read(inCode.open()).caches())
        .isEqualTo(DeploymentSettings.read(SettingsFile.open(file)).caches());
  }

  @Test
  void aMistakeIsNamedLikeOneInAFile() {
    FreshetSettings settings =
        FreshetSettings.named("shop").cache("c", cache -> cache.table("t").maxLoads(0));

    assertThatThrownBy(() -> Freshet.loaderOnly(settings))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("caches.c.max-loads: expected a whole number");
    assertThatThrownBy(() -> settings.cache("c", cache -> {}))
        .hasMessageContaining("declared twice");
  }

  @Test
  void tlsFilesThatCannotServeAreRefusedAtOnce() throws IOException {
    Path notPem = declare("{table: t}");
    FreshetSettings settings = FreshetSettings.named("shop").cache("c", cache -> cache.table("t"));

    assertThatThrownBy(() -> Freshet.connect(settings.redis("redis://127.0.0.1:1").redisCa(notPem)))
        .hasMessageContaining("must begin with rediss://");
    assertThatThrownBy(() -> Freshet.connect(settings.redis("rediss://127.0.0.1:1")))
        .hasMessageContaining("redis.tls.ca: expected certificates in PEM form");
    assertThatThrownBy(
            () ->
                Freshet.connect(
                    FreshetSettings.named("shop").redis("rediss://127.0.0.1:1?verifyPeer=NONE")))
        .hasMessageContaining("must not set verifyPeer");
    assertThatThrownBy(() -> Freshet.connect(settings.redisCa(notPem.resolveSibling("missing"))))
        .hasMessageContaining("redis.tls.ca: expected the path of a readable file");
  }

  @Test
  void aLoaderOnlyClientNeedsNoRedisAndLoadsForEveryRead() {
    FreshetSettings settings =
        FreshetSettings.named("shop").cache("c", cache -> cache.key("id").dependsOn("t"));

    try (Freshet client = Freshet.loaderOnly(settings)) {
      FreshCache<Integer, String> cache =
          client.cache("c", Integer.class, Codec.string()).loadWith(HeldLoader.released());
      cache.invalidate(1);

      assertThat(cache.get(1)).contains("load 1");
      assertThat(cache.getAsync(1).join()).contains("load 2");
      assertThat(cache.getFresh(1, Instant.now())).contains("load 3");
      assertThat(cache.getAll(List.of(1))).containsEntry(1, "load 4");
    }
  }

  @Test
  void warmingMeansWhatItDoesInAFile() throws IOException {
    Path file = declare("{table: t, hot-above: off, ttl: none, on-change: refresh, bloom: 2%}");
    FreshetSettings inCode =
        FreshetSettings.named("shop")
            .redis("redis://127.0.0.1:1")
            .cache("c", cache -> cache.table("t").neverHot().noTtl().refreshOnChange().bloom(0.02));

    assertThat(DeploymentSettings.read(inCode.open()).caches())
        .isEqualTo(DeploymentSettings.read(SettingsFile.open(file)).caches());
  }

  /** Writes a settings file with the one cache, {@code c}. */
  private Path declare(String cache) throws IOException {
    return Files.writeString(
        folder.resolve("freshet.yaml"),
        "name: shop\nredis: {uri: 'redis://127.0.0.1:1'}\ncaches:\n  c: " + cache);
  }
}
