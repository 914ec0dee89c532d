package dev.freshet.spring.internal.jdbc;

import dev.freshet.core.TextDigest;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.util.ClassUtils;

/**
 * Keeps tenants apart behind a data source whose {@code getConnection} is the application's own
 * code. Such code often chooses a schema or a database by a thread-local, and only the connection
 * that it returns can tell which. So each read looks at a connection, on the calling thread, and
 * makes its server, database and schema part of the cache's scope.
 */
public final class ConnectionTargetScope {
  private static final Logger log = LoggerFactory.getLogger(ConnectionTargetScope.class);

  private ConnectionTargetScope() {}

  /** Returns a supplier of the current target's name for each such data source. */
  public static List<Supplier<String>> findAll(ConfigurableListableBeanFactory beans) {
    List<String> packages = DataSourceFinder.applicationPackages(beans);
    List<Supplier<String>> targets = new ArrayList<>();
    for (DataSource source : DataSourceFinder.findAll(beans)) {
      if (hasOwnGetConnection(source, packages)) {
        log.info(
            "{} may choose a tenant in getConnection, so each cached call asks a connection for its"
                + " schema. If all of its connections lead to the same rows, set"
                + " freshet.separate-routes=false.",
            source.getClass().getName());
        targets.add(() -> currentTarget(source));
      }
    }
    return targets;
  }

  private static boolean hasOwnGetConnection(@Nullable DataSource source, List<String> packages) {
    if (source == null) {
      return false;
    }
    Object target = Optional.ofNullable(AopProxyUtils.getSingletonTarget(source)).orElse(source);
    String declaredBy =
        ClassUtils.getMethod(ClassUtils.getUserClass(target), "getConnection")
            .getDeclaringClass()
            .getName();
    boolean extendsSprings =
        target instanceof DelegatingDataSource || target instanceof AbstractDataSource;
    return (extendsSprings && !declaredBy.startsWith("org.springframework."))
        || packages.stream().anyMatch(name -> declaredBy.startsWith(name + "."))
        || (target instanceof DelegatingDataSource wrapper
            && hasOwnGetConnection(wrapper.getTargetDataSource(), packages));
  }

  /** Prefers the connections that the thread holds, since the method will read from those. */
  private static String currentTarget(DataSource source) {
    try {
      List<String> names = new ArrayList<>();
      for (Connection held : CurrentTransaction.heldConnections().toList()) {
        names.add(targetOf(held));
      }
      if (names.isEmpty()) {
        try (Connection borrowed = source.getConnection()) {
          names.add(targetOf(borrowed));
        }
      }
      // The URL may hold a password, so only a digest goes to Redis.
      return TextDigest.of(names.stream().distinct().sorted().toList().toString());
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private static String targetOf(Connection connection) throws SQLException {
    return connection.getMetaData().getURL()
        + "\0"
        + connection.getCatalog()
        + "\0"
        + connection.getSchema();
  }
}
