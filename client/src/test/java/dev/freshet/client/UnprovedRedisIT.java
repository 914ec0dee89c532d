package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.sandbox.RedisProxy;
import dev.freshet.sandbox.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Marks vouch only on a cluster, or on a server that says that it is not part of one. */
class UnprovedRedisIT {
  private static final String TUNING = "max-staleness: 10m, ttl: 1d";

  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  @ParameterizedTest
  @ValueSource(strings = {"ERR command is not allowed", "ERR unknown command 'CLUSTER'"})
  void behindAProxyAnEntryLastsForTheBoundWhateverTheMarkSays(String refusal) throws IOException {
    try (RedisProxy proxy = new RedisProxy(ClientFixture.REDIS)) {
      proxy.refuse("CLUSTER", refusal);
      fixture.withTuning(proxy.uri(), TUNING).writeMark(fixture.time.now());
      Freshet client = fixture.client();
      FreshCache<Integer, String> cache = open(client);
      cache.get(1);
      assertThat(cache.get(1)).contains("load 1");

      fixture.time.advance(Duration.ofHours(1));
      fixture.writeMark(fixture.time.now());

      assertThat(cache.get(1)).contains("load 2");
      assertThat(client.problems())
          .singleElement()
          .asString()
          .contains(refusal, "may be a proxy", "redis.uri");
    }
  }

  @Test
  void aUserWhoMayNotAskIsToldWhatToGrant_andNeedsNoRestart() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    redis.call("ACL", "SETUSER", "default", "-cluster");
    fixture.withTuning(redis.uri(), TUNING).writeMark(redis, fixture.time.now());
    Freshet client = fixture.client();
    open(client);
    assertThat(client.problems()).singleElement().asString().contains("NOPERM", "+cluster|slots");

    redis.call("ACL", "SETUSER", "default", "+cluster|slots");

    await().until(client::problems, List::isEmpty);
  }

  private static FreshCache<Integer, String> open(Freshet client) {
    return client.cache("c", Integer.class, Codec.string()).loadWith(HeldLoader.released());
  }
}
