package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.spring.internal.jdbc.ConnectionSettingsReader;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.hibernate.jdbc.Work;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** Uses no application, because one that has a MySQL driver fetches every lazy connection. */
class ConnectionSettingsReaderIT {
  private static final DataSource DATABASE =
      Standalone.newDatabase(DatabaseEngine.POSTGRESQL).dataSource();

  private final AtomicInteger fetched = new AtomicInteger();
  private final LazyConnectionDataSourceProxy lazy = new LazyConnectionDataSourceProxy();

  @BeforeEach
  void countConnections() {
    DataSource counting =
        new DelegatingDataSource(DATABASE) {
          @Override
          public Connection getConnection() throws SQLException {
            fetched.incrementAndGet();
            return super.getConnection();
          }
        };
    lazy.setTargetDataSource(counting);
    lazy.setReadOnlyDataSource(counting);
    lazy.setDefaultAutoCommit(true);
    lazy.setDefaultTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
  }

  @Test
  void anUnusedLazyConnectionStaysLazy() {
    assertThat(settingsAfter(lazy, connection -> {})).isEmpty();
    assertThat(fetched).hasValue(0);
  }

  @Test
  void aDecoratedLazyConnectionStaysLazy() {
    DataSource decorated =
        new DelegatingDataSource(lazy) {
          @Override
          public Connection getConnection() throws SQLException {
            Connection inner = super.getConnection();
            return (Connection)
                Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {Connection.class},
                    (self, method, arguments) -> method.invoke(inner, arguments));
          }
        };

    assertThat(settingsAfter(decorated, connection -> {})).isEmpty();
    assertThat(fetched).hasValue(0);
  }

  @Test
  void aTransactionThatHasRunNoStatementIsNotAsked() {
    assertThat(settingsAfter(DATABASE, connection -> {})).isEmpty();
  }

  @Test
  void aSchemaThatALazyConnectionOnlyRemembersIsSeen() {
    assertThat(settingsAfter(lazy, connection -> connection.setSchema("information_schema")))
        .singleElement()
        .asString()
        .contains("information_schema");
  }

  @Test
  void aSwitchIsSeenThroughAProxyThatSwallowsTheReadOnlyFlag() {
    assertThat(
            settingsAfter(
                lazy, each -> each.createStatement().execute("set local role pg_monitor")))
        .singleElement()
        .asString()
        .contains("pg_monitor");
  }

  private static List<String> settingsAfter(DataSource source, Work work) {
    TransactionTemplate transaction =
        new TransactionTemplate(new DataSourceTransactionManager(source));
    transaction.setReadOnly(true);
    return transaction.execute(
        status -> {
          try {
            work.execute(DataSourceUtils.getConnection(source));
            return new ConnectionSettingsReader().current();
          } catch (SQLException e) {
            throw new IllegalStateException(e);
          }
        });
  }
}
