package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.mapper.MapperApplication;
import dev.freshet.shop.plain.Lookups;
import dev.freshet.shop.plain.PlainApplication;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** A data source that the starter has wrapped behaves as it did before. */
class ObservedDataSourcesIT {
  private static final Database DATABASE = Standalone.newDatabase(DatabaseEngine.POSTGRESQL);

  private final int id = Standalone.newMember(DATABASE);

  static class OneConnection {
    @Bean
    SingleConnectionDataSource dataSource() {
      return new SingleConnectionDataSource(
          DATABASE.url(), DATABASE.user(), "", /* suppressClose= */ false);
    }
  }

  static class LazyRouter {
    @Bean
    AbstractRoutingDataSource router() {
      AbstractRoutingDataSource router =
          new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
              return null;
            }
          };
      router.setTargetDataSources(Map.of());
      router.setDefaultTargetDataSource(DATABASE.dataSource());
      return router;
    }

    @Bean
    @Primary
    DataSource lazy(AbstractRoutingDataSource router) {
      return new LazyConnectionDataSourceProxy(router);
    }
  }

  @Test
  void aSingleConnectionStaysOpen() {
    try (ConfigurableApplicationContext application =
        Standalone.application(PlainApplication.class, OneConnection.class).run()) {
      JdbcTemplate jdbc = new JdbcTemplate(application.getBean(DataSource.class));

      assertThat(Stream.of(1, 2).map(each -> jdbc.queryForObject("select " + each, Integer.class)))
          .containsExactly(1, 2);
    }
  }

  @Test
  void aRoutersDefaultRouteIsCachedBehindALazyProxy() {
    try (ConfigurableApplicationContext application =
        Standalone.application(PlainApplication.class, LazyRouter.class).run()) {
      Lookups lookups = application.getBean(Lookups.class);

      assertThat(List.of(lookups.find(id), lookups.find(id))).containsOnly("load 1");
    }
  }

  @Test
  void aWriteThroughTheDriversOwnConnectionIsNotHiddenByAHit() {
    try (ConfigurableApplicationContext application =
        Standalone.application(DATABASE, MapperApplication.class).run()) {
      JdbcTemplate jdbc = application.getBean(JdbcTemplate.class);
      Lookups lookups = application.getBean(Lookups.class);
      lookups.loadWith(
          key -> jdbc.queryForObject("select name from member where id = ?", String.class, key));
      assertThat(lookups.find(id)).isEqualTo("old");

      Standalone.transaction(application)
          .executeWithoutResult(
              status -> {
                jdbc.execute(
                    (ConnectionCallback<Integer>)
                        connection -> {
                          Connection driver = (Connection) connection.unwrap(PGConnection.class);
                          try (Statement write = driver.createStatement()) {
                            return write.executeUpdate(
                                "update member set name = 'mine' where id = " + id);
                          }
                        });
                assertThat(lookups.find(id)).isEqualTo("mine");
                status.setRollbackOnly();
              });
    }
  }

  @Test
  void aPoolStillKnowsItsConnections() throws SQLException {
    try (ConfigurableApplicationContext application =
        Standalone.application(DATABASE, MapperApplication.class).run()) {
      HikariDataSource pool = application.getBean(HikariDataSource.class);
      Connection connection = pool.getConnection();
      Connection driver = connection.unwrap(Connection.class);
      assertThat(driver).isInstanceOf(PGConnection.class);

      pool.evictConnection(connection);

      await().until(driver::isClosed);
    }
  }
}
