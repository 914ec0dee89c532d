package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.OptionalLibraries;
import dev.freshet.spring.internal.cache.CacheCodecAndScope;
import dev.freshet.spring.internal.cache.FreshetCacheManager;
import dev.freshet.spring.internal.codec.DefaultValueCodec;
import dev.freshet.spring.internal.codec.ValueCodec;
import dev.freshet.spring.internal.jdbc.EnabledFilter;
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
 * Works out each cache's {@link CacheCodecAndScope} from the application's beans, once at startup.
 */
public final class CacheSetupResolver {
  private CacheSetupResolver() {}

  /**
   * Returns the setup of each of these caches.
   *
   * @param own the application's {@code Codec} bean, which takes precedence over any other codec
   * @param routers for each routing data source that separates callers, a supplier of the current
   *     route's name
   */
  public static Map<String, CacheCodecAndScope> findAll(
      ConfigurableListableBeanFactory beans,
      Collection<String> names,
      @Nullable ValueCodec own,
      DefaultValueCodec standard,
      List<Supplier<@Nullable String>> routers) {
    List<Cache> displaced =
        DisplacedCacheManagers.cachesOf(beans, FreshetCacheManager.BEAN_NAME, names);
    Map<String, CacheCodecAndScope> inherited =
        OptionalLibraries.SPRING_DATA_REDIS
            ? new SpringDataRedisSetup(beans, own, standard).of(names, displaced)
            : Map.of();
    List<Supplier<@Nullable String>> tenants = new ArrayList<>(routers);
    Supplier<List<EnabledFilter.Resolved>> filters = List::of;
    if (OptionalLibraries.HIBERNATE) {
      HibernateTenantResolvers hibernate = new HibernateTenantResolvers(beans);
      tenants.addAll(hibernate.tenants());
      filters = hibernate::currentFilters;
    }
    Map<String, CacheCodecAndScope> setups = new HashMap<>();
    for (String name : names) {
      CacheCodecAndScope setup =
          inherited.getOrDefault(
              name, new CacheCodecAndScope(own == null ? standard : own, List.of()));
      List<Supplier<@Nullable String>> parts = new ArrayList<>(setup.scopeParts());
      parts.addAll(tenants);
      setups.put(name, new CacheCodecAndScope(setup.codec(), List.copyOf(parts), filters));
    }
    return setups;
  }
}
