package dev.freshet.spring;

import dev.freshet.client.Codec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cache.Cache;

/**
 * What the application's other beans decide about one cache.
 *
 * @param codec how its values are written
 * @param scopeParts each names, for the calling thread, something that keeps callers' values apart
 *     although no key holds it: a key prefix, a data source's route or Hibernate's tenant
 */
record CacheSetup(Codec<Object> codec, List<Supplier<String>> scopeParts) {

  /**
   * Returns the setup of each of these caches.
   *
   * @param own the application's {@code Codec} bean, which comes before any other choice
   * @param routers a source of the current route's name for each router that keeps callers apart
   */
  static Map<String, CacheSetup> findAll(
      ConfigurableListableBeanFactory beans,
      Collection<String> names,
      @Nullable Codec<Object> own,
      JavaSerialization java,
      List<Supplier<String>> routers) {
    List<Cache> displaced =
        DisplacedManagers.cachesOf(beans, FreshetAutoConfiguration.CACHE_MANAGER, names);
    Map<String, CacheSetup> inherited =
        OptionalLibraries.SPRING_DATA_REDIS
            ? new RedisCacheSetup(beans, own, java).of(names, displaced)
            : Map.of();
    List<Supplier<String>> tenants = new ArrayList<>(routers);
    if (OptionalLibraries.HIBERNATE) {
      tenants.addAll(HibernateTenants.findAll(beans));
    }
    Map<String, CacheSetup> setups = new HashMap<>();
    for (String name : names) {
      CacheSetup setup =
          inherited.getOrDefault(name, new CacheSetup(own == null ? java : own, List.of()));
      List<Supplier<String>> parts = new ArrayList<>(setup.scopeParts);
      parts.addAll(tenants);
      setups.put(name, new CacheSetup(setup.codec, List.copyOf(parts)));
    }
    return setups;
  }

  /**
   * Returns the calling thread's scope.
   *
   * @throws IllegalArgumentException if it has none, for example on a thread without a tenant
   */
  List<String> scope() {
    if (scopeParts.isEmpty()) {
      return List.of();
    }
    try {
      return scopeParts.stream().map(Supplier::get).toList();
    } catch (Arguments.Unnamed e) {
      throw e;
    } catch (RuntimeException e) {
      // The application's own message may name a tenant.
      throw new IllegalArgumentException(
          "asking for its prefix or tenant threw " + e.getClass().getName(), e);
    }
  }
}
