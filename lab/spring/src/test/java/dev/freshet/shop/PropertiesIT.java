package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.sandbox.TestCertificates;
import dev.freshet.shop.plain.Lookups;
import dev.freshet.shop.plain.PlainApplication;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** Freshet finds its settings and its Redis where a Spring application keeps them. */
class PropertiesIT {
  private static final Sandbox SANDBOX = new Sandbox();
  private static final RedisServer REDIS = SANDBOX.redis();
  private static final String BOUND = "--freshet.caches.names.max-staleness=10m";

  @AfterAll
  static void stop() {
    SANDBOX.close();
  }

  @Test
  void aNameAndSpringsRedisPropertiesAreEnough() {
    assertCaches(
        "plain",
        Standalone.withoutFile(PlainApplication.class),
        "--freshet.name=plain",
        BOUND,
        "--spring.data.redis.host=127.0.0.1",
        "--spring.data.redis.port=" + REDIS.port());
  }

  @Test
  void anSslBundleIsUsed() {
    TestCertificates files = SANDBOX.certificates();
    String bundle = "--spring.ssl.bundle.pem.cache.";

    assertCaches(
        "secured",
        Standalone.withoutFile(PlainApplication.class),
        "--freshet.name=secured",
        BOUND,
        "--spring.data.redis.url=" + REDIS.listenWithTls(files),
        "--spring.data.redis.ssl.bundle=cache",
        bundle + "truststore.certificate=file:" + files.authority(),
        bundle + "keystore.certificate=file:" + files.certificate(),
        bundle + "keystore.private-key=file:" + files.key());
  }

  @Test
  void connectionDetailsComeBeforeProperties() throws ReflectiveOperationException {
    Class<?> type =
        Class.forName(
            SpringBootVersion.getVersion().startsWith("3")
                ? "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails"
                : "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails");
    Object server =
        Class.forName(type.getName() + "$Standalone")
            .getMethod("of", String.class, int.class)
            .invoke(null, "127.0.0.1", REDIS.port());
    Object details =
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                method.getName().equals("getStandalone")
                    ? server
                    : method.isDefault() ? null : method.invoke(server, arguments));

    assertCaches(
        "details",
        Standalone.withoutFile(PlainApplication.class)
            .initializers(
                (ConfigurableApplicationContext context) ->
                    context.getBeanFactory().registerSingleton("details", details)),
        "--freshet.name=details",
        BOUND,
        "--spring.data.redis.url=" + Standalone.REDIS.uri());
  }

  @Test
  void aFileMayReferToProperties_butNotCompeteWithThem() throws IOException {
    Path file =
        Files.writeString(
            SANDBOX.newFolder("file").resolve("freshet.yaml"),
            """
            name: ${app.deployment:filed}
            redis:
              uri: ${spring.data.redis.url}
            watch: all
            caches: {names: {max-staleness: 10m}}
            """);
    String settings = "--freshet.settings=" + file;
    String redis = "--spring.data.redis.url=" + REDIS.uri();

    assertCaches("filed", Standalone.withoutFile(PlainApplication.class), settings, redis);
    assertThatThrownBy(
            () -> Standalone.withoutFile(PlainApplication.class).run(settings, redis, BOUND))
        .rootCause()
        .hasMessageContaining("freshet.caches would have no effect");
  }

  private static void assertCaches(
      String deployment, SpringApplicationBuilder builder, String... arguments) {
    try (var application = builder.run(arguments)) {
      Lookups lookups = application.getBean(Lookups.class);

      await()
          .until(
              () ->
                  lookups.find(1).equals(lookups.find(1))
                      && REDIS.call("KEYS", deployment + ":names:*").contains("names"));
    }
  }
}
