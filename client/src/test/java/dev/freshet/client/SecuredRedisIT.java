package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.redis.RedisAclRules;
import dev.freshet.sandbox.RedisSentinel;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.TestCertificates;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Servers that ask for TLS, or for a user and a password. */
class SecuredRedisIT {
  private static final TestCertificates FILES = ClientFixture.SANDBOX.certificates();
  private static final String PASSWORD = "p@ss w:rd/${x}";

  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  record Page(int id, int page) {}

  @Test
  void aClusterWithAPrivateAuthorityIsReadOverTls() throws IOException {
    List<RedisServer> cluster = ClientFixture.SANDBOX.redisCluster(3);
    List<String> uris = cluster.stream().map(node -> node.listenWithTls(FILES)).toList();
    Path file =
        Files.writeString(
            FILES.authority().resolveSibling("freshet.yaml"),
            """
            name: secured
            redis:
              uri: %s
              tls: {ca: ca.pem, certificate: own.pem, key: own.key}
            caches:
              c: {key: [id], depends-on: [{table: t}], near: all}
            """
                .formatted(uris.get(0)));

    try (Freshet client = Freshet.connect(file)) {
      FreshCache<Integer, String> cache = open(client);
      IntStream.range(0, 10)
          .forEach(
              id ->
                  assertThat(ClientFixture.awaitReadFrom(Source.NEAR, cache, id).value())
                      .contains("v"));
    }
    cluster.forEach(node -> node.process().kill());
  }

  @Test
  void aServerThatAnotherAuthoritySignedGetsNothing() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    FreshetSettings settings =
        settings(redis.listenWithTls(FILES)).redisCertificate(FILES.certificate(), FILES.key());

    String log =
        logOfFailingRead(settings.redisCa(ClientFixture.SANDBOX.certificates().authority()));

    assertThat(log).contains("TLS failed");
    assertThat(redis.call("DBSIZE")).isEqualTo("0");
  }

  @Test
  void theRightsOfAClientAreEnough() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    assertThat(
            redis.call(
                ("ACL SETUSER app on ~music:* " + String.join(" ", RedisAclRules.CLIENT))
                    .split(" ", -1)))
        .isEqualTo("OK");
    // Redis 7.0 refuses this rule, since it lacks the command.
    redis.call("ACL", "SETUSER", "app", "+client|setinfo");
    redis.call("ACL", "SETUSER", "app", "resetpass", ">" + PASSWORD);

    try (Freshet client =
        Freshet.connect(
            settings(redis.uri())
                .cache("v", cache -> cache.key("id").vary("page").maxVariants(2).dependsOn("t"))
                .redisUser("app", PASSWORD))) {
      FreshCache<Integer, String> cache = open(client);
      ClientFixture.awaitReadFrom(Source.NEAR, cache, 1);
      cache.getAll(IntStream.range(0, 100).boxed().toList());
      cache.invalidate(1);
      FreshCache<Page, String> variants =
          client.cache("v", Page.class, Codec.string()).loadWith(page -> "v");
      IntStream.range(0, 3).forEach(page -> variants.get(new Page(1, page)));
      cache.invalidateAll();
      assertThat(client.problems()).singleElement().asString().contains("[c, v]: no pipeline");
      assertThat(redis.call("CLIENT", "LIST")).contains("user=app");
    }

    assertThat(redis.call("ACL", "LOG")).isEmpty();
  }

  @Test
  void aWrongPasswordIsNamedAsTheCauseAndNotLogged() {
    String log = logOfFailingRead(settings(ClientFixture.REDIS.uri()).redisUser("app", PASSWORD));

    assertThat(log).contains("WRONGPASS").doesNotContain(PASSWORD);
  }

  @Test
  void sentinelsMayHaveAUserOfTheirOwn() {
    RedisSentinel redis = ClientFixture.SANDBOX.redisSentinel();
    redis.primary().call("ACL", "SETUSER", "app", "on", ">" + PASSWORD, "~*", "+@all");
    redis.sentinel().call("ACL", "SETUSER", "watcher", "on", ">other", "+@all");
    redis.sentinel().call("ACL", "SETUSER", "default", "off");
    FreshetSettings settings =
        settings(redis.uri()).redisUser("app", PASSWORD).sentinelUser("watcher", "other");

    try (Freshet client = Freshet.connect(settings)) {
      ClientFixture.awaitReadFrom(Source.NEAR, open(client), 1);
      assertThat(redis.primary().call("CLIENT", "LIST")).contains("user=app");
    }
    redis.kill();
  }

  private static String logOfFailingRead(FreshetSettings settings) {
    try (Freshet client = Freshet.connect(settings)) {
      return ClientFixture.logOf(() -> assertThat(open(client).get(1)).contains("v"));
    }
  }

  private static FreshetSettings settings(String uri) {
    return FreshetSettings.named("music")
        .redis(uri)
        .redisTimeout(Duration.ofSeconds(20))
        .cache("c", cache -> cache.key("id").dependsOn("t").near(FreshetSettings.Near.ALL));
  }

  private static FreshCache<Integer, String> open(Freshet client) {
    return client.cache("c", Integer.class, Codec.string()).loadWith(id -> "v");
  }
}
