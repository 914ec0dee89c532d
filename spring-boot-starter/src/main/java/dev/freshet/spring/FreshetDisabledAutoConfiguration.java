package dev.freshet.spring;

import dev.freshet.client.Freshet;
import dev.freshet.core.settings.CacheDeclarations;
import dev.freshet.core.settings.InvalidSettingsException;
import dev.freshet.spring.internal.cache.FreshetCacheManager;
import dev.freshet.spring.internal.config.DisplacedCacheManagers;
import dev.freshet.spring.internal.config.ExpiringOnlyCacheManager;
import dev.freshet.spring.internal.config.SettingsLocator;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.function.SingletonSupplier;

/** Keeps an application running, and its caches from staying stale, while Freshet is off. */
@AutoConfiguration(
    afterName = {
      "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration",
      "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration"
    })
@ConditionalOnBooleanProperty(name = "freshet.enabled", havingValue = false)
@EnableConfigurationProperties(FreshetProperties.class)
public final class FreshetDisabledAutoConfiguration {
  private FreshetDisabledAutoConfiguration() {}

  /** Code that injects the client must still start. Each of its reads then calls the loader. */
  @Bean
  @Lazy
  @ConditionalOnMissingBean
  static Freshet freshet(FreshetProperties properties, ApplicationContext context)
      throws IOException {
    return Freshet.loaderOnly(new SettingsLocator(properties, context).find());
  }

  @Bean(FreshetCacheManager.BEAN_NAME)
  @Primary
  @Conditional(NoPrimaryManager.class)
  static ExpiringOnlyCacheManager freshetCacheManager(
      ConfigurableListableBeanFactory beans,
      Environment environment,
      FreshetProperties properties,
      ApplicationContext context) {
    return new ExpiringOnlyCacheManager(
        SingletonSupplier.of(
            () ->
                FreshetAutoConfiguration.isCachingOff(environment)
                    ? Optional.empty()
                    : formerManager(beans)),
        SingletonSupplier.of(() -> evictedPrefixes(new SettingsLocator(properties, context))));
  }

  private static Optional<CacheManager> formerManager(ConfigurableListableBeanFactory beans) {
    List<String> names = DisplacedCacheManagers.beanNames(beans, FreshetCacheManager.BEAN_NAME);
    return names.size() == 1
        ? Optional.of(beans.getBean(names.get(0), CacheManager.class))
        : Optional.empty();
  }

  private static List<String> evictedPrefixes(SettingsLocator settings) {
    try {
      return settings.openFile().stream()
          .flatMap(file -> CacheDeclarations.read(file).rules().stream())
          .map(rule -> rule.template().literals().get(0))
          .toList();
    } catch (IOException | InvalidSettingsException e) {
      // An application that is switched off needs no settings file.
      return List.of();
    }
  }

  /** A primary manager of the application's own was never replaced by Freshet's. */
  static final class NoPrimaryManager implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      ConfigurableListableBeanFactory beans = context.getBeanFactory();
      return beans == null
          || Stream.of(beans.getBeanNamesForType(CacheManager.class, true, false))
              .filter(beans::containsBeanDefinition)
              .noneMatch(name -> beans.getBeanDefinition(name).isPrimary());
    }
  }
}
