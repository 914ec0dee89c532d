package dev.freshet.shop.app;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.serializer.RedisSerializationContext;
import org.springframework.data.redis.serializer.RedisSerializer;

/** Written for Spring Data Redis. Nothing in this package knows of Freshet. */
@SpringBootApplication
@EnableCaching
public class ShopApplication {
  /** Names are stored as plain text. */
  @Bean
  @ConditionalOnBooleanProperty("shop.text")
  RedisCacheConfiguration cacheConfiguration() {
    return RedisCacheConfiguration.defaultCacheConfig()
        .serializeValuesWith(
            RedisSerializationContext.SerializationPair.fromSerializer(RedisSerializer.string()));
  }
}
