package dev.freshet.shop;

import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.cache.RedisCacheManager.RedisCacheManagerBuilder;
import org.springframework.util.ClassUtils;

/** Registers a RedisCacheManagerBuilderCustomizer, whose package differs between lines of Boot. */
final class Customizers {
  private Customizers() {}

  static ApplicationContextInitializer<ConfigurableApplicationContext> of(
      Consumer<RedisCacheManagerBuilder> customize) {
    Class<?> type =
        ClassUtils.resolveClassName(
            "org.springframework.boot.%s.RedisCacheManagerBuilderCustomizer"
                .formatted(
                    SpringBootVersion.getVersion().startsWith("3")
                        ? "autoconfigure.cache"
                        : "cache.autoconfigure"),
            null);
    Object customizer =
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              if (method.getDeclaringClass() == Object.class) {
                return method.invoke(customize, arguments);
              }
              customize.accept((RedisCacheManagerBuilder) arguments[0]);
              return null;
            });
    return application -> application.getBeanFactory().registerSingleton("customizer", customizer);
  }
}
