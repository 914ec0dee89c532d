package dev.freshet.spring.internal.jdbc;

import static java.util.Objects.requireNonNull;

import dev.freshet.spring.internal.VariantLabels;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/**
 * Wraps one of the application's routing data sources. The same key may mean a different row on
 * each route, so the route's name becomes part of a cache's scope.
 */
public final class RoutingDataSourceAdapter {
  private static final Method LOOKUP_KEY =
      requireNonNull(
          ReflectionUtils.findMethod(AbstractRoutingDataSource.class, "determineCurrentLookupKey"));

  static {
    ReflectionUtils.makeAccessible(LOOKUP_KEY);
  }

  private final AbstractRoutingDataSource router;

  /** Whether the router can choose a target by other means than its lookup key. */
  private final boolean mayIgnoreLookupKey;

  private RoutingDataSourceAdapter(AbstractRoutingDataSource router) {
    this.router = router;
    this.mayIgnoreLookupKey = overrides("determineTargetDataSource") || overrides("getConnection");
  }

  /** Finds all routers, including those that are not beans themselves but are wrapped by a bean. */
  static List<RoutingDataSourceAdapter> findAll(ConfigurableListableBeanFactory beans) {
    return DataSourceFinder.findAll(beans).stream()
        .flatMap(source -> unwrap(source).stream())
        .distinct()
        .map(RoutingDataSourceAdapter::new)
        .toList();
  }

  /** Returns a supplier of the current route's name for each router. */
  public static List<Supplier<String>> currentRoutes(ConfigurableListableBeanFactory beans) {
    return findAll(beans).stream().<Supplier<String>>map(router -> router::currentRoute).toList();
  }

  /**
   * Returns the name of this thread's route. The router is asked as if the transaction were not
   * read-only, so that the readers of a replica share the entries of its primary.
   *
   * @throws IllegalArgumentException if the route has no name
   */
  private String currentRoute() {
    boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    @Nullable Object key;
    TransactionSynchronizationManager.setCurrentTransactionReadOnly(false);
    try {
      key = ReflectionUtils.invokeMethod(LOOKUP_KEY, router);
    } finally {
      TransactionSynchronizationManager.setCurrentTransactionReadOnly(readOnly);
    }
    if (key == null && mayIgnoreLookupKey) {
      throw new VariantLabels.UnlabelledValueException(
          router.getClass().getName()
              + " does not name its route. Return the tenant from determineCurrentLookupKey");
    }
    return VariantLabels.label("the data source's lookup key", key);
  }

  List<DataSource> targets() {
    try {
      List<DataSource> targets = new ArrayList<>(router.getResolvedDataSources().values());
      Optional.ofNullable(router.getResolvedDefaultDataSource()).ifPresent(targets::add);
      return targets;
    } catch (IllegalStateException keepsItsOwnTargets) {
      return List.of();
    }
  }

  private boolean overrides(String method) {
    return requireNonNull(ReflectionUtils.findMethod(router.getClass(), method)).getDeclaringClass()
        != AbstractRoutingDataSource.class;
  }

  private static Optional<AbstractRoutingDataSource> unwrap(DataSource source) {
    Object target = DataSourceFinder.withoutProxies(source);
    if (target instanceof AbstractRoutingDataSource router) {
      return Optional.of(router);
    }
    try {
      return source.isWrapperFor(AbstractRoutingDataSource.class)
          ? Optional.of(
              (AbstractRoutingDataSource)
                  DataSourceFinder.withoutProxies(source.unwrap(AbstractRoutingDataSource.class)))
          : Optional.empty();
    } catch (SQLException | RuntimeException cannotUnwrap) {
      return Optional.empty();
    }
  }
}
