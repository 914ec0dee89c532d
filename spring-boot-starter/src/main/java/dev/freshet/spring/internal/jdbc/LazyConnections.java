package dev.freshet.spring.internal.jdbc;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.jdbc.datasource.ConnectionProxy;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/**
 * Looks into the connections of a {@link LazyConnectionDataSourceProxy}. Asking one through JDBC
 * would make it fetch a real connection, which a hit must not wait for.
 */
final class LazyConnections {
  private LazyConnections() {}

  /** Whether this is a lazy connection that the application has neither used nor switched. */
  static boolean isUntouched(Connection connection) {
    return handlerOf(connection).filter(lazy -> lazy.getPropertyValue("target") == null).isPresent()
        && !hasSchemaOrCatalog(connection);
  }

  /** Whether this is a lazy connection that was switched before it had a real connection. */
  static boolean hasSchemaOrCatalog(Connection connection) {
    return handlerOf(connection)
        .filter(lazy -> isSet(lazy, "schema") || isSet(lazy, "catalog"))
        .isPresent();
  }

  private static boolean isSet(DirectFieldAccessor lazy, String field) {
    return lazy.isReadableProperty(field) && lazy.getPropertyValue(field) != null;
  }

  private static Optional<DirectFieldAccessor> handlerOf(Connection connection) {
    return Optional.of(withoutDecorators(connection))
        .filter(each -> Proxy.isProxyClass(each.getClass()))
        .map(Proxy::getInvocationHandler)
        .filter(each -> each.getClass().getNestHost() == LazyConnectionDataSourceProxy.class)
        .map(DirectFieldAccessor::new);
  }

  private static Connection withoutDecorators(Connection connection) {
    try {
      return connection.isWrapperFor(ConnectionProxy.class)
          ? connection.unwrap(ConnectionProxy.class)
          : connection;
    } catch (SQLException opaque) {
      return connection;
    }
  }
}
