package dev.freshet.spring.internal.call;

import dev.freshet.spring.internal.FillRefusal;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.ibatis.cache.CacheKey;
import org.apache.ibatis.executor.Executor;
import org.apache.ibatis.mapping.BoundSql;
import org.apache.ibatis.mapping.MappedStatement;
import org.apache.ibatis.mapping.ResultMap;
import org.apache.ibatis.mapping.ResultMapping;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Plugin;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ResultHandler;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.session.SqlSessionFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A MyBatis plugin that makes the queries of a loading method read the database, and not MyBatis's
 * second-level cache. MyBatis runs nested selects without asking its plugins, so a load whose
 * nested select may use that cache is not stored.
 */
@Intercepts({
  @Signature(
      type = Executor.class,
      method = "query",
      args = {MappedStatement.class, Object.class, RowBounds.class, ResultHandler.class}),
  @Signature(
      type = Executor.class,
      method = "query",
      args = {
        MappedStatement.class,
        Object.class,
        RowBounds.class,
        ResultHandler.class,
        CacheKey.class,
        BoundSql.class
      })
})
public final class MyBatisCacheBypass implements Interceptor {
  private final Configuration configuration;
  private final CachedCallStack calls;

  private MyBatisCacheBypass(Configuration configuration, CachedCallStack calls) {
    this.configuration = configuration;
    this.calls = calls;
  }

  /** Adds the plugin if the bean is a session factory. */
  public static void install(Object bean, CachedCallStack calls) {
    if (bean instanceof SqlSessionFactory factory) {
      Configuration configuration = factory.getConfiguration();
      configuration.addInterceptor(new MyBatisCacheBypass(configuration, calls));
    }
  }

  @Override
  public Object plugin(Object target) {
    return target instanceof Executor && !configuration.getCacheNames().isEmpty()
        ? Plugin.wrap(target, this)
        : target;
  }

  @Override
  public @Nullable Object intercept(Invocation query) throws Throwable {
    if (!calls.permits().isEmpty()) {
      MappedStatement statement = (MappedStatement) query.getArgs()[0];
      if (nestsCachedSelect(statement, new HashSet<>())) {
        calls.refuse(FillRefusal.SECOND_LEVEL_CACHE);
      } else if (usesCache(statement)) {
        query.getArgs()[0] = withoutCache(statement);
      }
    }
    return query.proceed();
  }

  private static boolean usesCache(MappedStatement statement) {
    return statement.getCache() != null && statement.isUseCache();
  }

  /**
   * Returns a copy of the statement that does not use the cache. A builder always returns and
   * modifies the same statement object, so the original's fields can be copied into that object
   * first.
   */
  private MappedStatement withoutCache(MappedStatement statement) {
    MappedStatement.Builder copy =
        new MappedStatement.Builder(
            configuration,
            statement.getId(),
            statement.getSqlSource(),
            statement.getSqlCommandType());
    ReflectionUtils.shallowCopyFieldState(statement, copy.build());
    return copy.useCache(false).build();
  }

  private boolean nestsCachedSelect(MappedStatement statement, Set<String> seen) {
    return statement.getResultMaps().stream().anyMatch(map -> nestsCachedSelect(map, seen));
  }

  private boolean nestsCachedSelect(ResultMap map, Set<String> seen) {
    if (!seen.add(map.getId())) {
      return false;
    }
    for (ResultMapping mapping : map.getResultMappings()) {
      if (mapping.getNestedQueryId() != null) {
        MappedStatement nested = configuration.getMappedStatement(mapping.getNestedQueryId());
        if (usesCache(nested) || nestsCachedSelect(nested, seen)) {
          return true;
        }
      }
    }
    Stream<String> cases =
        map.getDiscriminator() == null
            ? Stream.empty()
            : map.getDiscriminator().getDiscriminatorMap().values().stream();
    return Stream.concat(
            map.getResultMappings().stream().map(ResultMapping::getNestedResultMapId), cases)
        .filter(id -> id != null && configuration.hasResultMap(id))
        .anyMatch(id -> nestsCachedSelect(configuration.getResultMap(id), seen));
  }
}
