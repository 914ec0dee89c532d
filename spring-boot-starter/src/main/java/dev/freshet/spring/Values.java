package dev.freshet.spring;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.Codec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.serializer.support.SerializationDelegate;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.util.ByteUtils;

/** The codecs for what annotated methods return, unless the application has one of its own. */
final class Values {
  private Values() {}

  /** How the application wrote its values before it moved to Freshet, if it said so. */
  record Inherited(Optional<Codec<Object>> codec) {}

  /** Java serialization, which is the default of Spring Data Redis too. */
  static Codec<Object> serialized(@Nullable ClassLoader classes) {
    SerializationDelegate java = new SerializationDelegate(classes);
    return new Codec<>() {
      @Override
      public byte[] encode(Object value) throws IOException {
        return java.serializeToByteArray(value);
      }

      @Override
      public Object decode(byte[] bytes) throws IOException {
        return java.deserializeFromByteArray(bytes);
      }
    };
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(RedisCacheConfiguration.class)
  static final class OfSpringDataRedis {
    @Bean
    Inherited freshetInheritedCodec(ObjectProvider<RedisCacheConfiguration> configuration) {
      return new Inherited(Optional.ofNullable(configuration.getIfUnique()).map(RedisCodec::new));
    }
  }

  private record RedisCodec(RedisCacheConfiguration configuration) implements Codec<Object> {
    @Override
    public byte[] encode(Object value) {
      return ByteUtils.getBytes(configuration.getValueSerializationPair().write(value));
    }

    @Override
    public Object decode(byte[] bytes) {
      return requireNonNull(configuration.getValueSerializationPair().read(ByteBuffer.wrap(bytes)));
    }
  }
}
