package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.OptionalLibraries;
import dev.freshet.spring.internal.cache.FreshetCacheManager;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.support.AbstractCacheManager;
import org.springframework.cache.support.CompositeCacheManager;
import org.springframework.util.ClassUtils;

/**
 * Examines the application's own cache managers, which Freshet's primary manager replaces.
 * Application code in such a manager may be what keeps tenants apart. Freshet cannot carry that
 * code over, so a manager with such code keeps the application from starting.
 */
public final class DisplacedCacheManagers {
  /**
   * The managers and caches of these libraries choose an entry by the cache's name and the key
   * alone.
   */
  private static final List<String> LIBRARIES =
      List.of(
          "org.springframework.cache.",
          "org.springframework.data.",
          "org.redisson.spring.",
          "com.hazelcast.spring.",
          "org.infinispan.spring.",
          "org.cache2k.extra.spring.");

  private static final String TRANSACTION_AWARE =
      "org.springframework.cache.transaction.TransactionAwareCache";

  /** Stops the application's startup, and names the manager that Freshet cannot replace. */
  static final class NotReplaceableException extends IllegalStateException {
    static final String ACTION =
        "Remove the bean. If it keeps tenants apart, first move the tenant into the cache's `vary`"
            + " and the annotation's key, or into RedisCacheConfiguration.computePrefixWith, which"
            + " Freshet honours. If it serves only annotations that name it, declare it with"
            + " @Bean(defaultCandidate = false).";

    private static final long serialVersionUID = 1L;

    private NotReplaceableException(String bean, String reason) {
      super(
          "Freshet would take the place of the CacheManager '%s', which %s. One tenant could then be served another's values. %s"
              .formatted(bean, reason, ACTION));
    }
  }

  private DisplacedCacheManagers() {}

  /** Returns the names of the managers that Spring could choose if the given one were not there. */
  public static List<String> beanNames(ConfigurableListableBeanFactory beans, String primary) {
    return Stream.of(beans.getBeanNamesForType(CacheManager.class))
        .filter(name -> !name.equals(primary))
        .filter(
            name ->
                !beans.containsBeanDefinition(name)
                    || !(beans.getMergedBeanDefinition(name) instanceof AbstractBeanDefinition bean)
                    || (bean.isAutowireCandidate() && bean.isDefaultCandidate()))
        .toList();
  }

  /**
   * Returns the displaced managers' caches with these names.
   *
   * @throws NotReplaceableException if a manager may choose its entries by more than the cache's
   *     name and the key
   */
  static List<Cache> cachesOf(
      ConfigurableListableBeanFactory beans, String primary, Collection<String> names) {
    return beanNames(beans, primary).stream()
        .flatMap(bean -> cachesOf(bean, beans.getBean(bean, CacheManager.class), names).stream())
        .toList();
  }

  /** Does the same for one manager. {@code bean} is the manager's name in an error message. */
  static List<Cache> cachesOf(String bean, CacheManager whole, Collection<String> names) {
    List<Cache> caches = new ArrayList<>();
    for (CacheManager manager : members(bean, whole)) {
      for (String name : names) {
        // On other kinds of manager, getCache would create a missing cache on their servers.
        if (manager instanceof AbstractCacheManager || manager.getCacheNames().contains(name)) {
          Optional.ofNullable(manager.getCache(name))
              .ifPresent(cache -> caches.add(undecorated(cache)));
        }
      }
    }
    for (Cache cache : caches) {
      requireFromLibrary(bean, cache.getClass());
      if (OptionalLibraries.SPRING_DATA_REDIS) {
        SpringDataRedisSetup.writerOf(cache).ifPresent(type -> requireFromLibrary(bean, type));
      }
    }
    return caches;
  }

  /**
   * Unwraps the decorator that defers writes to the commit. The decorator is matched by name,
   * because its library is optional.
   */
  static Cache undecorated(Cache cache) {
    return cache.getClass().getName().equals(TRANSACTION_AWARE + "Decorator")
            && field(cache, "targetCache") instanceof Cache target
        ? target
        : cache;
  }

  static boolean isFromLibrary(Class<?> type) {
    return LIBRARIES.stream().anyMatch(type.getName()::startsWith);
  }

  private static List<CacheManager> members(String bean, CacheManager proxy) {
    if (proxy instanceof ScopedObject) {
      throw new NotReplaceableException(bean, "has a scope");
    }
    CacheManager manager = proxy;
    while (AopProxyUtils.getSingletonTarget(manager) instanceof CacheManager target) {
      manager = target;
    }
    if (manager instanceof FreshetCacheManager) {
      return List.of();
    }
    requireFromLibrary(
        bean,
        ClassUtils.getMethod(manager.getClass(), "getCache", String.class).getDeclaringClass());
    if (manager instanceof CompositeCacheManager
        && field(manager, "cacheManagers") instanceof List<?> members) {
      return members.stream().flatMap(each -> members(bean, (CacheManager) each).stream()).toList();
    }
    if (manager.getClass().getName().equals(TRANSACTION_AWARE + "ManagerProxy")
        && field(manager, "targetCacheManager") instanceof CacheManager target) {
      return members(bean, target);
    }
    return List.of(manager);
  }

  private static void requireFromLibrary(String bean, Class<?> type) {
    if (!isFromLibrary(type)) {
      throw new NotReplaceableException(
          bean, "may choose its entries by code in " + type.getName());
    }
  }

  private static @Nullable Object field(Object owner, String name) {
    return new DirectFieldAccessor(owner).getPropertyValue(name);
  }
}
