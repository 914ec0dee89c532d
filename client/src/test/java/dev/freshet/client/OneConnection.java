package dev.freshet.client;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.function.Consumer;
import javax.sql.DataSource;

/** A pool of one connection that resets nothing, so a test sees what a load left behind. */
record OneConnection(Connection connection) implements AutoCloseable {
  DataSource dataSource() {
    Connection borrowed =
        proxy(
            Connection.class,
            (self, method, arguments) -> {
              try {
                return method.getName().equals("close")
                    ? null
                    : method.invoke(connection, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
    return proxy(DataSource.class, (self, method, arguments) -> borrowed);
  }

  /** Loads one key of a cache that is defined so, and returns its JSON. */
  String load(Consumer<FreshetSettings.Cache> cache, Object key) {
    try (Freshet client = Freshet.loaderOnly(FreshetSettings.named("test").cache("c", cache))) {
      return client
          .cache("c", String.class, Codec.string())
          .loadFrom(dataSource())
          .get(key.toString())
          .orElse("absent");
    }
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  String value(String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      rows.next();
      return rows.getString(1);
    }
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            OneConnection.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
