package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Assertions on what a cache serves. */
final class Reads {
  private Reads() {}

  /** Reads a key until it is a hit, and returns the value. */
  static <K, V> Optional<V> awaitRedisHit(FreshCache<K, V> cache, K key) {
    return await().until(() -> cache.read(key), read -> read.source() == Source.REDIS).value();
  }

  /** Reads a key until it is a near hit. */
  static <K, V> Read<V> awaitNearHit(FreshCache<K, V> cache, K key) {
    return awaitReadFrom(Source.NEAR, cache, key);
  }

  static <K, V> Read<V> awaitReadFrom(Source source, FreshCache<K, V> cache, K key) {
    return await()
        .pollDelay(Duration.ZERO)
        .until(() -> cache.read(key), read -> read.source() == source);
  }

  static <K> String name(FreshCache<K, JsonNode> cache, K key) {
    return cache.get(key).map(row -> row.get("name").asText()).orElse(null);
  }

  static <K> List<String> names(FreshCache<K, JsonNode> cache, K key) {
    return cache.get(key).orElseThrow().findValuesAsText("name");
  }

  static <K> void assertHit(FreshCache<K, ?> cache, K key) {
    assertThat(cache.read(key).source()).as("the source of %s", key).isEqualTo(Source.REDIS);
  }
}
