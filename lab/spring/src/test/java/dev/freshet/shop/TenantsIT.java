package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.data.redis.cache.RedisCacheConfiguration.defaultCacheConfig;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.orm.OrmApplication;
import dev.freshet.shop.plain.Lookups;
import dev.freshet.shop.plain.PlainApplication;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.support.CompositeCacheManager;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.serializer.RedisSerializationContext.SerializationPair;
import org.springframework.data.redis.serializer.StringRedisSerializer;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Applications in which one key means a different value for each tenant. */
class TenantsIT {
  private static final ThreadLocal<String> tenant = ThreadLocal.withInitial(() -> "a");
  private static final ThreadLocal<Integer> routedPage = new ThreadLocal<>();
  private static final RedisCacheConfiguration BY_TENANT =
      defaultCacheConfig().computePrefixWith(name -> tenant.get().strip() + name);

  private final int id = Standalone.newId();

  static class PrefixInDefaults {
    @Bean
    RedisCacheConfiguration configuration() {
      return BY_TENANT;
    }
  }

  static class PrefixOfOneCache {
    @Bean
    CacheManager own(RedisConnectionFactory redis) {
      return RedisCacheManager.builder(redis)
          .withCacheConfiguration("names", BY_TENANT)
          .transactionAware()
          .build();
    }
  }

  static class PrefixInKeySerializer {
    @Bean
    RedisCacheConfiguration configuration() {
      return defaultCacheConfig()
          .serializeKeysWith(
              SerializationPair.fromSerializer(
                  new StringRedisSerializer() {
                    @Override
                    public byte[] serialize(String key) {
                      return super.serialize(tenant.get() + key);
                    }
                  }));
    }
  }

  static class RouteByTenant {
    @Bean
    DataSource dataSource() {
      return router(tenant::get, "a", "b");
    }
  }

  static class RouteByReadOnly {
    @Bean
    DataSource dataSource() {
      return router(TransactionSynchronizationManager::isCurrentTransactionReadOnly, false, true);
    }
  }

  static class RouteByCachedMethod {
    @Bean
    DataSource dataSource(ObjectProvider<Lookups> lookups) {
      return router(
          () ->
              routedPage.get() == null
                  ? "a"
                  : lookups.getObject().page(routedPage.get()).substring(0, 1),
          "a",
          "p");
    }
  }

  public static class Resolver implements CurrentTenantIdentifierResolver<String> {
    @Override
    public String resolveCurrentTenantIdentifier() {
      return tenant.get();
    }

    @Override
    public boolean validateExistingCurrentSessions() {
      return false;
    }
  }

  static class ConstantPrefix {
    @Bean
    RedisCacheManager own(RedisConnectionFactory redis) {
      return RedisCacheManager.builder(redis)
          .cacheDefaults(defaultCacheConfig().prefixCacheNameWith("shop:"))
          .build();
    }
  }

  static class ManagerByTenant extends ConcurrentMapCacheManager {
    @Override
    public Cache getCache(String name) {
      return super.getCache(tenant.get() + name);
    }
  }

  static class OwnManager {
    @Bean
    CacheManager own() {
      return new ManagerByTenant();
    }
  }

  static class OwnManagerInComposite {
    @Bean
    CacheManager own() {
      return new CompositeCacheManager(new ManagerByTenant());
    }
  }

  static class OwnCache {
    @Bean
    CacheManager own() {
      SimpleCacheManager manager = new SimpleCacheManager();
      manager.setCaches(
          List.of(
              new ConcurrentMapCache("names") {
                @Override
                protected Object lookup(Object key) {
                  return super.lookup(List.of(tenant.get(), key));
                }
              }));
      return manager;
    }
  }

  static class OwnManagerOnlyByName {
    @Bean(defaultCandidate = false)
    CacheManager own() {
      return new ManagerByTenant();
    }
  }

  static class ResolverByTenant {
    @Bean
    CachingConfigurer configurer(ObjectProvider<CacheManager> manager) {
      return new CachingConfigurer() {
        @Override
        public CacheResolver cacheResolver() {
          return call -> List.of(manager.getObject().getCache(tenant.get() + "names"));
        }
      };
    }
  }

  @AfterEach
  void forgetTenant() {
    tenant.remove();
    routedPage.remove();
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        PrefixInDefaults.class,
        PrefixOfOneCache.class,
        PrefixInKeySerializer.class,
        RouteByTenant.class
      })
  void eachTenantHitsItsOwnValue(Class<?> setup) {
    try (var application = Standalone.application(PlainApplication.class, setup).run()) {
      assertKeptApart(application);
    }
  }

  @Test
  void aPrefixFromACustomizerIsHonoured() {
    try (var application =
        Standalone.application(PlainApplication.class)
            .initializers(
                Customizers.of(builder -> builder.withCacheConfiguration("names", BY_TENANT)))
            .run()) {
      assertKeptApart(application);
    }
  }

  @Test
  void hibernatesTenantsAreKeptApart() {
    try (var application =
        Standalone.application(
                Standalone.newDatabase(DatabaseEngine.POSTGRESQL), OrmApplication.class)
            .properties(
                "spring.jpa.properties.hibernate.tenant_identifier_resolver="
                    + Resolver.class.getName())
            .run()) {
      assertKeptApart(application);
    }
  }

  @Test
  void aRouterMayCallACachedMethod() {
    try (var first =
            Standalone.application(PlainApplication.class, RouteByCachedMethod.class).run();
        var second =
            Standalone.application(PlainApplication.class, RouteByCachedMethod.class).run()) {
      routedPage.set(id);
      Lookups lookups = first.getBean(Lookups.class);

      assertThat(List.of(lookups.page(id), second.getBean(Lookups.class).page(id)))
          .containsOnly("page " + id);
      assertThat(List.of(lookups.find(id), lookups.find(id))).containsOnly("load 1");
    }
  }

  @Test
  void aCallerWithoutATenantRunsTheMethod() {
    try (var application =
        Standalone.application(PlainApplication.class, PrefixInDefaults.class).run()) {
      Lookups lookups = application.getBean(Lookups.class);
      assertThat(lookups.find(id)).isEqualTo("load 1");
      tenant.set(null);

      assertThat(List.of(lookups.find(id), lookups.find(id))).containsExactly("load 2", "load 3");
    }
  }

  @Test
  void entriesWithAndWithoutAPrefixReplaceEachOther_andAConstantPrefixChangesNothing() {
    try (var plain = Standalone.application(PlainApplication.class).run();
        var constant = Standalone.application(PlainApplication.class, ConstantPrefix.class).run();
        var tenants =
            Standalone.application(PlainApplication.class, PrefixInDefaults.class).run()) {
      plain.getBean(Lookups.class).loadWith(key -> "plain");
      Lookups unprefixed = constant.getBean(Lookups.class);
      Lookups prefixed = tenants.getBean(Lookups.class);
      assertThat(List.of(plain.getBean(Lookups.class).find(id), unprefixed.find(id)))
          .containsOnly("plain");

      assertThat(List.of(prefixed.find(id), prefixed.find(id))).containsOnly("load 1");
      unprefixed.loadWith(key -> "again");
      assertThat(List.of(unprefixed.find(id), unprefixed.find(id))).containsOnly("again");
      assertThat(unprefixed.loads()).isEqualTo(1);
    }
  }

  @Test
  void readOnlyTransactionsOnAnotherRouteStillHit() {
    try (var application =
        Standalone.application(PlainApplication.class, RouteByReadOnly.class).run()) {
      Lookups lookups = application.getBean(Lookups.class);
      TransactionTemplate reading = Standalone.transaction(application);
      reading.setReadOnly(true);

      assertThat(List.of(lookups.find(id), reading.execute(status -> lookups.find(id))))
          .containsOnly("load 1");
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {OwnManager.class, OwnManagerInComposite.class, OwnCache.class})
  void aManagerWithCodeOfItsOwnKeepsTheApplicationFromStarting(Class<?> setup) {
    assertThatThrownBy(() -> Standalone.application(PlainApplication.class, setup).run().close())
        .hasMessageContainingAll("'own'", "TenantsIT", "`vary`", "defaultCandidate = false");
  }

  @Test
  void aManagerThatOnlyServesByNameMayStay() {
    try (var application =
        Standalone.application(PlainApplication.class, OwnManagerOnlyByName.class).run()) {
      Lookups lookups = application.getBean(Lookups.class);
      assertThat(List.of(lookups.find(id), lookups.find(id))).containsOnly("load 1");
    }
  }

  @Test
  void aResolverThatNamesACacheForEachTenantSharesNothing() {
    try (var application =
        Standalone.application(PlainApplication.class, ResolverByTenant.class).run()) {
      Lookups lookups = application.getBean(Lookups.class);
      assertThat(List.of(as("a", lookups), as("b", lookups))).containsExactly("load 1", "load 2");
    }
  }

  private void assertKeptApart(ConfigurableApplicationContext application) {
    Lookups lookups = application.getBean(Lookups.class);
    assertThat(List.of(as("a", lookups), as("b", lookups), as("a", lookups), as("b", lookups)))
        .containsExactly("load 1", "load 2", "load 1", "load 2");

    lookups.evict(id);

    assertThat(List.of(as("a", lookups), as("b", lookups))).containsExactly("load 3", "load 4");
  }

  private Object as(String name, Lookups lookups) {
    tenant.set(name);
    return lookups.find(id);
  }

  /** The router is no bean itself. */
  private static DataSource router(Supplier<Object> route, Object first, Object second) {
    AbstractRoutingDataSource router =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return route.get();
          }
        };
    Database database = Standalone.newDatabase(DatabaseEngine.POSTGRESQL);
    router.setTargetDataSources(
        Map.of(first, database.dataSource(), second, database.dataSource()));
    router.afterPropertiesSet();
    return new LazyConnectionDataSourceProxy(router);
  }
}
