package dev.freshet.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.PostgresServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Under a pipeline, each read gives the value that it would store, and gets that or a hit. */
class SeveralDataSourcesIT {
  private static final DataSource CAPTURED = Shop.DATABASE.dataSource();
  private static final DataSource STAGING = staging();

  private final int id = Shop.newCustomer();
  private final AtomicReference<String> route = new AtomicReference<>("a");

  /** A library's wrapper, which is neither Spring's nor the application's. */
  @SuppressWarnings("serial")
  private static final class Decorator extends PGSimpleDataSource {
    private final transient DataSource inner;

    Decorator(DataSource inner) {
      this.inner = inner;
    }

    @Override
    public Connection getConnection() throws SQLException {
      return inner.getConnection();
    }
  }

  /** A data source that a test can point elsewhere, or at nothing. */
  private static final class Movable extends DelegatingDataSource {
    volatile boolean down;

    Movable(DataSource target) {
      super(target);
    }

    @Override
    public Connection getConnection() throws SQLException {
      if (down) {
        throw new SQLException("down");
      }
      return super.getConnection();
    }
  }

  @Test
  void aSecondPoolUnderAnotherRoleIsVouchedFor() {
    try (var two = start(CAPTURED, as("migrator"));
        var one = start(CAPTURED)) {
      assertThat(List.of(read(two, id, "two"), read(one, id, "one"))).containsOnly("two");
    }
  }

  @Test
  void poolsOfWhichSomeOrAllLeadElsewhereShareNothingWithTheCapturedOne() {
    try (var none = start(STAGING, Shop.POSTGRES.createDatabase("jobs").dataSource());
        var some = start(CAPTURED, STAGING);
        var all = start(CAPTURED)) {
      assertThat(List.of(read(none, id, "1"), read(none, id, "2"))).containsExactly("1", "2");
      assertThat(List.of(read(some, id, "3"), read(some, id, "4"))).containsOnly("3");
      assertThat(read(all, id, "5")).isEqualTo("5");
    }
  }

  @Test
  void aReaderOfOtherRowsGetsNoHitEvenBeforeItsFirstLoad() {
    try (var right = start(CAPTURED);
        var staging = start(STAGING);
        var restricted = start(CAPTURED, as("restricted"))) {
      // The pipeline is held still, because it would leave the cache out once it saw the policy.
      Shop.SERVER.signal("STOP");
      try {
        Shop.DATABASE.execute("alter table customer enable row level security");
        assertThat(
                List.of(
                    read(right, id, "1"),
                    read(staging, id, "2"),
                    read(restricted, id, "3"),
                    read(right, id, "4")))
            .containsExactly("1", "2", "3", "1");
      } finally {
        Shop.DATABASE.execute("alter table customer disable row level security");
        Shop.SERVER.signal("CONT");
      }
    }
  }

  @Test
  void aDataSourceThatFailsOrIsSkippedIsADoubt() {
    Movable second = new Movable(CAPTURED);
    second.down = true;
    try (var two = start(CAPTURED, second);
        var one = start(CAPTURED)) {
      for (int key : List.of(id, Shop.newCustomer())) {
        assertThat(List.of(read(two, key, "1"), read(two, key, "2"), read(one, key, "3")))
            .containsExactly("1", "1", "3");
        second.down = false;
      }
    }
  }

  @Test
  void aReplicaGetsHits_andDoesNotFillOnceItHasFailed() {
    PostgresServer replica = Shop.POSTGRES.replica();
    Movable second = new Movable(replica.database("shop").dataSource());
    try (var two = start(CAPTURED, second);
        var one = start(CAPTURED)) {
      assertThat(List.of(read(one, id, "1"), read(two, id, "2"))).containsOnly("1");

      second.down = true;
      int other = Shop.newCustomer();
      assertThat(List.of(read(two, other, "3"), read(two, other, "4"))).containsExactly("3", "4");
    } finally {
      replica.stop();
    }
  }

  @Test
  void aScopedDataSourceIsNotCreated_andIsADoubt() {
    try (var scoped =
            start(
                beans -> {
                  beans.registerBean(
                      "main", DataSource.class, () -> CAPTURED, bean -> bean.setPrimary(true));
                  beans.registerBean(
                      "scoped", DataSource.class, () -> STAGING, bean -> bean.setScope("request"));
                });
        var one = start(CAPTURED)) {
      assertThat(List.of(read(scoped, id, "1"), read(scoped, id, "2"), read(one, id, "3")))
          .containsExactly("1", "1", "3");
    }
  }

  @Test
  void aTenantThatIsNotCapturedCostsOtherTenantsNoHit() {
    try (var application = start(router(CAPTURED, STAGING))) {
      read(application, id, "a");
      route.set("b");
      assertThat(List.of(read(application, id, "1"), read(application, id, "2")))
          .containsExactly("1", "2");

      route.set("a");
      assertThat(read(application, id, "3")).isEqualTo("a");
    }
  }

  @Test
  void aConnectionOfOneRouteDoesNotFillAnothersEntry() {
    try (var application = start(router(CAPTURED, CAPTURED))) {
      Standalone.transaction(application)
          .executeWithoutResult(
              status -> {
                read(application, id, "a");
                route.set("b");
                read(application, id, "a too");
              });

      assertThat(read(application, id, "b")).isEqualTo("b");
      route.set("a");
      assertThat(read(application, id, "again")).isEqualTo("a");
    }
  }

  @Test
  void routesThatAreDeclaredAlikeShareEntries() {
    DataSource router = router(CAPTURED, CAPTURED);
    try (var application =
        start(
            beans -> beans.registerBean(DataSource.class, () -> router),
            "freshet.separate-routes=false")) {
      read(application, id, "a");
      route.set("b");
      assertThat(read(application, id, "b")).isEqualTo("a");
    }
  }

  @Test
  void aCallerThatCannotFillStillShowsThatItsDataSourceWasMended() {
    Movable source = new Movable(STAGING);
    try (var moved = start(source);
        var right = start(CAPTURED)) {
      Standalone.transaction(moved).executeWithoutResult(status -> read(moved, id, "staging"));
      read(right, id, "right");
      source.setTargetDataSource(CAPTURED);
      TransactionTemplate snapshot = Standalone.transaction(moved);
      snapshot.setIsolationLevel(TransactionDefinition.ISOLATION_REPEATABLE_READ);

      assertThat(
              List.of("1", "2").stream()
                  .map(own -> snapshot.execute(status -> read(moved, id, own))))
          .containsExactly("1", "right");
    }
  }

  @Test
  void aDataSourceThatIsNoBeanIsSeenBehindItsTemplate() {
    Consumer<GenericApplicationContext> beans =
        context -> {
          context.registerBean(DataSource.class, () -> CAPTURED);
          context.registerBean(JdbcClient.class, () -> JdbcClient.create(STAGING));
        };
    try (var hidden = start(beans);
        var right = start(CAPTURED)) {
      assertThat(List.of(read(hidden, id, "staging"), read(right, id, "right")))
          .containsExactly("staging", "right");
    }
  }

  @Test
  void aWrapperThatChoosesTheSchemaKeepsTenantsApart() {
    try (var application = start(beans -> beans.registerBean(DataSource.class, this::byTenant))) {
      assertTenantsAreApart(own -> read(application, id, own));
    }
  }

  @Test
  void aTenantWrapperIsFoundBehindADecorator() {
    try (var application =
        start(beans -> beans.registerBean(DataSource.class, () -> new Decorator(byTenant())))) {
      assertTenantsAreApart(own -> read(application, id, own));
    }
  }

  @Test
  void aTenantWrapperOfALazyBeanCounts_evenInAnotherDataSourcesTransaction() {
    Consumer<GenericApplicationContext> beans =
        context -> {
          context.registerBean(DataSource.class, () -> CAPTURED);
          context.registerBean(
              JdbcClient.class,
              () -> JdbcClient.create(byTenant()),
              bean -> bean.setLazyInit(true));
        };
    try (var application = start(beans)) {
      application.getBean(JdbcClient.class);
      TransactionTemplate transaction = Standalone.transaction(application);

      List<String> served = new ArrayList<>();
      for (String tenant : List.of("public", "b")) {
        route.set(tenant);
        served.add(transaction.execute(status -> read(application, id, tenant)));
      }

      assertThat(served).containsExactly("public", "b");
    }
  }

  private void assertTenantsAreApart(UnaryOperator<String> read) {
    List<String> served = new ArrayList<>();
    for (String tenant : List.of("public", "b", "public", "b")) {
      route.set(tenant);
      served.add(read.apply(tenant + served.size()));
    }
    assertThat(served).containsExactly("public0", "b1", "public0", "b3");
  }

  private DataSource byTenant() {
    Shop.DATABASE.execute(
        "create schema if not exists b; create table if not exists b.customer (id int primary"
            + " key)");
    return new DelegatingDataSource(CAPTURED) {
      @Override
      public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        connection.setSchema(route.get());
        return connection;
      }
    };
  }

  private static String read(ConfigurableApplicationContext application, int key, String own) {
    Callable<String> method = () -> own;
    return application.getBean(CacheManager.class).getCache("customers").get(key, method);
  }

  private static ConfigurableApplicationContext start(DataSource... sources) {
    return start(
        beans -> {
          for (int i = 0; i < sources.length; i++) {
            DataSource source = sources[i];
            beans.registerBean("source" + i, DataSource.class, () -> source);
          }
        },
        // Of these tests' data sources, only the routers choose a tenant.
        "freshet.separate-routes=" + (sources[0] instanceof AbstractRoutingDataSource));
  }

  private static ConfigurableApplicationContext start(
      Consumer<GenericApplicationContext> beans, String... properties) {
    ApplicationContextInitializer<ConfigurableApplicationContext> register =
        context -> beans.accept((GenericApplicationContext) context);
    return Shop.withoutDataSource().properties(properties).initializers(register).run();
  }

  private DataSource router(DataSource a, DataSource b) {
    AbstractRoutingDataSource router =
        new AbstractRoutingDataSource() {
          @Override
          protected Object determineCurrentLookupKey() {
            return route.get();
          }
        };
    router.setTargetDataSources(Map.of("a", a, "b", b));
    return router;
  }

  private static DataSource as(String role) {
    Shop.DATABASE.execute("create role " + role);
    return new DelegatingDataSource(CAPTURED) {
      @Override
      public Connection getConnection() throws SQLException {
        Connection connection = super.getConnection();
        connection.createStatement().execute("set role " + role);
        return connection;
      }
    };
  }

  private static DataSource staging() {
    Database staging = Shop.POSTGRES.createDatabase("staging");
    staging.execute("create table customer (id int primary key, name text)");
    return staging.dataSource();
  }
}
