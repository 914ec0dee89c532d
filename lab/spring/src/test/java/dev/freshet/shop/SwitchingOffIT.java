package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.shop.plain.Lookups;
import dev.freshet.shop.plain.PlainApplication;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.CacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;

class SwitchingOffIT {
  private final int id = Standalone.newId();

  static class LeftoverManager {
    @Bean
    CacheManager own(RedisConnectionFactory redis) {
      return RedisCacheManager.create(redis);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spring.cache.type=none",
        "freshet.enabled=false",
        "freshet.enabled=false spring.cache.type=simple freshet.settings=classpath:missing.yaml",
        "freshet.enabled=false spring.cache.type=caffeine",
        "freshet.enabled=false spring.cache.type=none"
      })
  void noCacheWithoutAnEndIsUsed(String properties) {
    try (var application = start(properties)) {
      assertThat(readTwice(application)).containsExactly("load 1", "load 2");
    }
  }

  @Test
  void aManagerThatWasLeftInPlaceDoesNotServeWhatItHeldBeforeTheMove() {
    try (var application = start("freshet.enabled=false", LeftoverManager.class)) {
      application.getBean("own", CacheManager.class).getCache("names").put(id, "before");
      await().until(() -> Standalone.REDIS.call("EXISTS", "names::" + id).equals("1"));

      assertThat(readTwice(application)).containsExactly("load 1", "load 2");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spring.cache.redis.time-to-live=10m",
        "spring.cache.type=caffeine spring.cache.caffeine.spec=expireAfterWrite=10m"
      })
  void aFormerCacheThatExpiresIsUsedAgain(String properties) {
    try (var application = start("freshet.enabled=false " + properties)) {
      Lookups lookups = application.getBean(Lookups.class);
      await().until(() -> lookups.find(id).equals(lookups.find(id)));
    }
  }

  @Test
  void theClientCanStillBeInjected_andOnlyLoads() {
    try (var application = start("freshet.enabled=false")) {
      FreshCache<Integer, String> cache =
          application
              .getBean(Freshet.class)
              .cache("names", Integer.class, Codec.string())
              .loadWith(key -> "load " + Standalone.newId());

      assertThat(cache.get(id)).isNotEqualTo(cache.get(id));
    }
  }

  private List<Object> readTwice(ConfigurableApplicationContext application) {
    Lookups lookups = application.getBean(Lookups.class);
    return List.of(lookups.findInSync(id), lookups.findInSync(id));
  }

  private static ConfigurableApplicationContext start(String properties, Class<?>... beans) {
    return Standalone.application(PlainApplication.class)
        .sources(beans)
        .properties(properties.split(" ", -1))
        .run();
  }
}
