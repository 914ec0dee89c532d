package dev.freshet.spring;

import dev.freshet.client.Freshet;
import dev.freshet.client.FreshetMetrics;
import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.cache.FreshetCacheManager;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Metrics and health, for an application that has the libraries for them. */
final class MonitoringConfiguration {
  /**
   * Reads continue whatever is down, so a problem gets a status that Boot leaves out of the overall
   * health.
   */
  private static final String DEGRADED = "DEGRADED";

  private MonitoringConfiguration() {}

  private static List<String> problems(Freshet freshet, FreshetCacheManager caches) {
    return Stream.concat(freshet.problems().stream(), caches.problems().stream()).toList();
  }

  private static String status(List<String> problems) {
    return problems.isEmpty() ? "UP" : DEGRADED;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(MeterBinder.class)
  static final class MetricsConfiguration {
    @Bean
    @ConditionalOnMissingBean
    FreshetMetrics freshetMetrics(Freshet freshet) {
      return new FreshetMetrics(freshet);
    }

    @Bean
    MeterBinder freshetRefusalMetrics(FreshetCacheManager caches) {
      return registry ->
          caches.forEachRefusalCounter(
              refusals -> {
                for (FillRefusal reason : FillRefusal.values()) {
                  FunctionCounter.builder(
                          "freshet.fills.refused", refusals.of(reason), LongAdder::sum)
                      .description("Loaded keys that were not stored")
                      .tags(
                          "cache",
                          refusals.cache(),
                          "reason",
                          reason.name().toLowerCase(Locale.ROOT))
                      .register(registry);
                }
              });
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.actuate.health.HealthIndicator.class)
  static final class HealthOfBoot3 {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator freshetHealthIndicator(
        Freshet freshet, FreshetCacheManager caches) {
      return () -> {
        List<String> problems = problems(freshet, caches);
        return org.springframework.boot.actuate.health.Health.status(status(problems))
            .withDetail("problems", problems)
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(org.springframework.boot.health.contributor.HealthIndicator.class)
  static final class HealthOfBoot4 {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator freshetHealthIndicator(
        Freshet freshet, FreshetCacheManager caches) {
      return () -> {
        List<String> problems = problems(freshet, caches);
        return org.springframework.boot.health.contributor.Health.status(status(problems))
            .withDetail("problems", problems)
            .build();
      };
    }
  }
}
