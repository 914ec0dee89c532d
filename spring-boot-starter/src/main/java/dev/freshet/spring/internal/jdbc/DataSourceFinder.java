package dev.freshet.spring.internal.jdbc;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the data sources that an application's methods may read from. Not all of them are beans: a
 * {@code JdbcTemplate} or a repository is often given a pool of its own.
 */
final class DataSourceFinder {
  /** Enough to get from a repository through a {@code JdbcClient} and its templates to the pool. */
  private static final int MAX_DEPTH = 4;

  private static final List<String> SQL_LIBRARIES =
      List.of(
          "org.springframework.jdbc.core",
          "org.springframework.orm.jpa",
          "org.mybatis.spring",
          "org.apache.ibatis.session",
          "org.apache.ibatis.mapping");

  private final Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<DataSource> found = new ArrayList<>();
  private final List<String> applicationPackages;

  private DataSourceFinder(List<String> applicationPackages) {
    this.applicationPackages = applicationPackages;
  }

  /** Returns the singleton data source beans, and those that other singletons hold in fields. */
  static List<DataSource> findAll(ConfigurableListableBeanFactory beans) {
    DataSourceFinder finder = new DataSourceFinder(applicationPackages(beans));
    beans
        .getBeansOfType(DataSource.class, false, true)
        .values()
        .forEach(source -> finder.visit(source, 0));
    for (String name : beans.getSingletonNames()) {
      if (!beans.isCurrentlyInCreation(name)) {
        finder.visit(beans.getSingleton(name), 0);
      }
    }
    return List.copyOf(finder.found);
  }

  static List<String> applicationPackages(ConfigurableListableBeanFactory beans) {
    return AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
  }

  /** Returns the object behind any number of Spring's proxies, Freshet's own among them. */
  static Object withoutProxies(Object source) {
    Object target = AopProxyUtils.getSingletonTarget(source);
    return target == null ? source : withoutProxies(target);
  }

  private void visit(@Nullable Object object, int depth) {
    if (object == null || depth > MAX_DEPTH || !visited.add(object)) {
      return;
    }
    if (object instanceof DataSource source) {
      found.add(source);
      // A decorator's proxy and its target are one data source.
      Stream.iterate((Object) source, Objects::nonNull, AopProxyUtils::getSingletonTarget)
          .forEach(visited::add);
    } else if (AopUtils.isAopProxy(object)) {
      visit(AopProxyUtils.getSingletonTarget(object), depth);
    } else if (mayHoldDataSource(object.getClass())) {
      ReflectionUtils.doWithFields(
          object.getClass(),
          field -> visit(field.get(object), depth + 1),
          field ->
              !Modifier.isStatic(field.getModifiers())
                  && !field.getType().isPrimitive()
                  && field.trySetAccessible());
    }
  }

  /** Only the application's own classes and the libraries that run its SQL are looked into. */
  private boolean mayHoldDataSource(Class<?> type) {
    return Stream.concat(applicationPackages.stream(), SQL_LIBRARIES.stream())
        .anyMatch(name -> type.getName().startsWith(name + "."));
  }
}
