package dev.freshet.spring;

import dev.freshet.client.Codec;
import dev.freshet.client.Freshet;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cache.CacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;

/** Connects a {@link Freshet}, and makes its caches the application's {@link CacheManager}. */
@AutoConfiguration(
    beforeName = {
      "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
      "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
    })
@ConditionalOnBooleanProperty(name = "freshet.enabled", matchIfMissing = true)
@EnableConfigurationProperties(FreshetProperties.class)
@Import({Monitoring.Metrics.class, Monitoring.HealthOfBoot3.class, Monitoring.HealthOfBoot4.class})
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
    return new SettingsLocation(properties, resources).open(Freshet::connect, Freshet::connect);
  }

  /** It is primary, so that it also replaces a manager which the application still defines. */
  @Bean(Caches.BEAN_NAME)
  @Primary
  static Caches freshetCacheManager(
      Freshet freshet,
      FreshetProperties properties,
      Weaver weaver,
      ObjectProvider<Codec<Object>> own,
      ConfigurableListableBeanFactory beans,
      Environment environment) {
    if (isCachingOff(environment)) {
      return Caches.none();
    }
    TrustedClasses trusted =
        new TrustedClasses(
            AutoConfigurationPackages.has(beans)
                ? AutoConfigurationPackages.get(beans)
                : List.of());
    JavaSerialization java = new JavaSerialization(beans.getBeanClassLoader(), trusted);
    return Caches.of(
        freshet,
        new LoadContext(
            weaver.calls(),
            new ApplicationDataSources(beans),
            weaver.routes(),
            new DatabaseViews(),
            trusted),
        names -> {
          List<Supplier<String>> routers =
              OptionalLibraries.SPRING_JDBC && properties.separateRoutes()
                  ? DataSourceRouter.currentRoutes(beans)
                  : List.of();
          weaver.routes().follow(routers);
          return CacheSetupResolver.findAll(beans, names, own.getIfAvailable(), java, routers);
        });
  }

  static boolean isCachingOff(Environment environment) {
    return environment.getProperty("spring.cache.type", "").strip().equalsIgnoreCase("none");
  }
}
