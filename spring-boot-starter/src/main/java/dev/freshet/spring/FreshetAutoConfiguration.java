package dev.freshet.spring;

import dev.freshet.client.Codec;
import dev.freshet.client.Freshet;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.ResourceUtils;

/** Connects a {@link Freshet}, and makes its caches the application's {@link CacheManager}. */
@AutoConfiguration(
    beforeName = {
      "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
      "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
    })
@ConditionalOnBooleanProperty(name = "freshet.enabled", matchIfMissing = true)
@EnableConfigurationProperties(FreshetProperties.class)
@Import({
  Values.OfSpringDataRedis.class,
  Monitoring.Metrics.class,
  Monitoring.HealthOfBoot3.class,
  Monitoring.HealthOfBoot4.class
})
public final class FreshetAutoConfiguration {
  private FreshetAutoConfiguration() {}

  @Bean
  static Weaver freshetWeaver() {
    return new Weaver();
  }

  @Bean
  @ConditionalOnMissingBean
  static Freshet freshet(FreshetProperties properties, ResourceLoader resources)
      throws IOException {
    String location = properties.settings();
    if (!ResourceUtils.isUrl(location)) {
      return Freshet.connect(Path.of(location));
    }
    Resource file = resources.getResource(location);
    if (!file.exists()) {
      throw new FileNotFoundException(
          "Freshet's settings are not at "
              + location
              + ". Put the file there, or set freshet.settings.");
    }
    return Freshet.connect(file.getURL());
  }

  /** It is primary, so that it also replaces a manager which the application still defines. */
  @Bean
  @Primary
  static Caches freshetCacheManager(
      Freshet freshet,
      Weaver weaver,
      ObjectProvider<Codec<Object>> own,
      ObjectProvider<Values.Inherited> inherited,
      ResourceLoader resources) {
    Codec<Object> codec =
        own.getIfAvailable(
            () ->
                inherited.stream()
                    .flatMap(each -> each.codec().stream())
                    .findFirst()
                    .orElseGet(() -> Values.serialized(resources.getClassLoader())));
    return new Caches(freshet, weaver.calls(), codec);
  }
}
