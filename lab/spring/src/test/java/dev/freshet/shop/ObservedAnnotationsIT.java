package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Freshet;
import dev.freshet.client.LoadRecording;
import dev.freshet.client.LoadReport;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.app.CustomerRepository;
import dev.freshet.shop.app.Customers;
import dev.freshet.shop.app.ShopApplication;
import dev.freshet.shop.mapper.MapperApplication;
import dev.freshet.shop.mapper.NameMapper;
import dev.freshet.shop.plain.Lookups;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;

/** {@code watch: all} and {@code @Cacheable} are the whole set-up. */
class ObservedAnnotationsIT {
  private static final Map<DatabaseEngine, WatchedShop> shops = new EnumMap<>(DatabaseEngine.class);

  /** Its cache's name is not one that the settings could declare. */
  public static class Searches {
    private final CustomerRepository customers;

    Searches(CustomerRepository customers) {
      this.customers = customers;
    }

    @Cacheable("customers:by page")
    public long count(String prefix, Pageable page) {
      return customers.findAll(page).stream()
          .filter(each -> prefix == null || each.getName().startsWith(prefix))
          .count();
    }
  }

  static class OwnPool {
    @Bean
    NamedParameterJdbcTemplate reports() {
      return new NamedParameterJdbcTemplate(
          shops.get(DatabaseEngine.POSTGRESQL).database.dataSource());
    }
  }

  @AfterAll
  static void stop() {
    shops.values().forEach(WatchedShop::close);
  }

  @ParameterizedTest
  @EnumSource
  void hibernateMyBatisAndJdbcTemplateAreEachInvalidatedByRow(DatabaseEngine engine)
      throws IOException {
    WatchedShop shop = shop(engine);
    try (ConfigurableApplicationContext application =
            shop.start(ShopApplication.class, Lookups.class);
        LoadRecording loads = application.getBean(Freshet.class).recordLoads()) {
      Customers customers = application.getBean(Customers.class);
      Lookups lookups = application.getBean(Lookups.class);
      JdbcTemplate jdbc = application.getBean(JdbcTemplate.class);
      lookups.loadWith(
          id -> jdbc.queryForObject("select name from member where id = ?", String.class, id));

      assertThat(
              List.of(
                  customers.name(1),
                  customers.name(2),
                  lookups.findForTenant(1, null),
                  lookups.findForTenant(2, null)))
          .containsExactly("ann", "bob", "ann", "bob");
      assertThat(loads.reports())
          .hasSize(4)
          .allMatch(load -> load.isVouched() && load.tablesByRow().size() == 1);
      shop.change(
          "update customer set name = 'amy' where id = 1; update member set name = 'amy' where id ="
              + " 1");

      assertThat(
              List.of(
                  customers.name(1),
                  customers.name(2),
                  lookups.findForTenant(1, null),
                  lookups.findForTenant(2, null)))
          .containsExactly("amy", "bob", "amy", "bob");
      assertThat(loads.reports()).hasSize(6);
    }
    try (ConfigurableApplicationContext application = shop.start(MapperApplication.class);
        LoadRecording loads = application.getBean(Freshet.class).recordLoads()) {
      Lookups lookups = application.getBean(Lookups.class);
      lookups.loadWith(application.getBean(NameMapper.class)::name);
      assertThat(List.of(lookups.findForTenant(1, "m"), lookups.findForTenant(2, "m")))
          .containsExactly("amy", "bob");

      shop.change(
          "update member set name = 'ann' where id = 1; update customer set name = 'ann' where id ="
              + " 1");

      assertThat(List.of(lookups.findForTenant(1, "m"), lookups.findForTenant(2, "m")))
          .containsExactly("ann", "bob");
      assertThat(loads.reports()).hasSize(3).allMatch(LoadReport::isVouched);
    }
  }

  @Test
  void anyNameAndAnyArgumentsServe_andThePoolIsStillItself() throws IOException, SQLException {
    WatchedShop shop = shop(DatabaseEngine.POSTGRESQL);
    try (ConfigurableApplicationContext application =
            shop.start(ShopApplication.class, Searches.class);
        LoadRecording loads = application.getBean(Freshet.class).recordLoads()) {
      Searches searches = application.getBean(Searches.class);
      for (int i = 0; i < 2; i++) {
        assertThat(
                List.of(
                    searches.count(null, PageRequest.of(0, 2)),
                    searches.count("null", PageRequest.of(0, 2)),
                    searches.count(null, PageRequest.of(0, 1))))
            .containsExactly(2L, 0L, 1L);
      }
      assertThat(loads.reports()).hasSize(3).allMatch(LoadReport::isVouched);

      application.getBean(CacheManager.class).getCache("customers:by page").clear();
      searches.count(null, PageRequest.of(0, 2));
      assertThat(loads.reports()).hasSize(4);

      assertThat(
              application
                  .getBean(HikariDataSource.class)
                  .getHikariPoolMXBean()
                  .getActiveConnections())
          .isZero();
      assertThat(application.getBean(DataSource.class).unwrap(HikariDataSource.class).isRunning())
          .isTrue();
      MeterRegistry meters = application.getBean(MeterRegistry.class);
      assertThat(meters.get("hikaricp.connections.usage").timer().count()).isPositive();
      assertThat(
              meters
                  .get("freshet.fills.refused")
                  .tag("cache", loads.last().cache())
                  .tag("reason", "key")
                  .functionCounter()
                  .count())
          .isZero();
    }
  }

  @Test
  void anEntityThatTheSessionAlreadyHoldsIsNotStored() throws IOException {
    WatchedShop shop = shop(DatabaseEngine.POSTGRESQL);
    shop.database.execute("insert into customer values (3, 'old')");
    try (ConfigurableApplicationContext application = shop.start(ShopApplication.class)) {
      Customers customers = application.getBean(Customers.class);

      Standalone.transaction(application)
          .executeWithoutResult(
              status -> {
                assertThat(application.getBean(CustomerRepository.class).findById(3)).isPresent();
                shop.change("update customer set name = 'new' where id = 3");
                assertThat(customers.name(3)).isEqualTo("old");
              });

      assertThat(customers.name(3)).isEqualTo("new");
    } finally {
      shop.database.execute("delete from customer where id = 3");
    }
  }

  @Test
  void aMethodThatSwitchesItsSchemaIsNotCached() throws IOException {
    WatchedShop shop = shop(DatabaseEngine.POSTGRESQL);
    shop.database.execute(
        "create schema acme; create table acme.member (id int primary key, name text); insert into"
            + " acme.member values (1, 'acme')");
    try (ConfigurableApplicationContext application = shop.start(MapperApplication.class)) {
      Lookups lookups = application.getBean(Lookups.class);
      JdbcTemplate jdbc = application.getBean(JdbcTemplate.class);
      AtomicReference<String> tenant = new AtomicReference<>("acme");
      lookups.loadWith(
          id ->
              Standalone.transaction(application)
                  .execute(
                      status -> {
                        jdbc.execute("set local search_path = " + tenant.get());
                        return jdbc.queryForObject(
                            "select name from member where id = ?", String.class, id);
                      }));
      assertThat(lookups.findForTenant(1, "switched")).isEqualTo("acme");

      tenant.set("public");

      assertThat(lookups.findForTenant(1, "switched")).isEqualTo("ann");
    }
  }

  @Test
  void aPoolThatIsNoBeanLeavesValuesUnvouched() throws IOException {
    try (ConfigurableApplicationContext application =
            shop(DatabaseEngine.POSTGRESQL).start(ShopApplication.class, OwnPool.class);
        LoadRecording loads = application.getBean(Freshet.class).recordLoads()) {
      application.getBean(Customers.class).find(404);

      assertThat(loads.last().unvouchedReasons()).containsExactly("unobserved_sql");
    }
  }

  private static WatchedShop shop(DatabaseEngine engine) throws IOException {
    assumeTrue(engine.isAvailable());
    if (!shops.containsKey(engine)) {
      shops.put(engine, new WatchedShop(engine));
    }
    return shops.get(engine);
  }
}
