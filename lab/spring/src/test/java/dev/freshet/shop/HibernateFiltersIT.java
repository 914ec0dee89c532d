package dev.freshet.shop;

import static dev.freshet.shop.filtered.FilteredMember.ON_RESOLVING;
import static dev.freshet.shop.filtered.FilteredMember.TENANT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.shop.filtered.FilteredApplication;
import dev.freshet.shop.plain.Lookups;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.Session;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** Only the tenant "old" owns the row, so the cached count must be 0 for any other tenant. */
class HibernateFiltersIT {
  private static final Database DATABASE = Standalone.newDatabase(DatabaseEngine.POSTGRESQL);
  private static final ThreadLocal<Consumer<Session>> onOpening = new ThreadLocal<>();

  private final int id = Standalone.newMember(DATABASE);
  private ConfigurableApplicationContext application;
  private EntityManager entities;
  private Lookups lookups;

  /** Sets the initializer before the starter sees the bean, as an application's own bean does. */
  static class PrepareEachSession implements InstantiationAwareBeanPostProcessor {
    @Override
    public boolean postProcessAfterInstantiation(Object bean, String name) {
      if (bean instanceof AbstractEntityManagerFactoryBean factory) {
        factory.setEntityManagerInitializer(
            opened -> onOpening.get().accept(opened.unwrap(Session.class)));
      }
      return true;
    }
  }

  @BeforeEach
  void start() {
    onOpening.set(session -> {});
    application =
        Standalone.application(DATABASE, FilteredApplication.class, PrepareEachSession.class).run();
    entities =
        SharedEntityManagerCreator.createSharedEntityManager(
            application.getBean(EntityManagerFactory.class));
    lookups = application.getBean(Lookups.class);
    lookups.loadWith(this::count);
  }

  @AfterEach
  void stop() {
    application.close();
    TENANT.remove();
    ON_RESOLVING.remove();
    onOpening.remove();
  }

  @Test
  void aFilterOnTheCallersSessionKeepsTenantsApart() {
    assertEachTenantHitsItsOwn(() -> filtered(this::byTenant, () -> lookups.find(id)));
  }

  @Test
  void aListOfTenantsIsNotTakenForOneTenantWithTheSameText() {
    assertThat(List.of(among(List.of("old", "other")), among(List.of("old, other"))))
        .containsExactly(1L, 0L);
  }

  @Test
  void aFilterThatEachNewSessionGetsKeepsTenantsApart() {
    onOpening.set(this::byTenant);

    assertEachTenantHitsItsOwn(() -> lookups.find(id));
  }

  @Test
  void aParameterFromAResolverKeepsTenantsApart() {
    onOpening.set(session -> session.enableFilter("resolved"));

    assertEachTenantHitsItsOwn(() -> lookups.findInSync(id));
  }

  @Test
  void aValueThatIsFilteredWithinTheMethodIsNotStored() {
    lookups.loadWith(key -> filtered(this::byTenant, () -> count(key)));

    assertThat(List.of(as("old", () -> lookups.find(id)), as("other", () -> lookups.find(id))))
        .containsExactly(1L, 0L);
  }

  @Test
  void aMethodThatHasFilteredOnceGetsNoHitsOnUnfilteredValues() {
    assertThat(lookups.find(id)).isEqualTo(1L);
    lookups.loadWith(key -> filtered(this::byTenant, () -> count(key)));
    as("other", () -> lookups.find(Standalone.newId()));

    assertThat(as("other", () -> lookups.find(id))).isEqualTo(0L);
  }

  @Test
  void aParameterThatIsInVaryMayBeSetWithinTheMethod() {
    lookups.loadWith(key -> filtered(this::byTenant, () -> count(key)));

    assertEachTenantHitsItsOwn(() -> lookups.findForTenant(id, TENANT.get()));
  }

  @Test
  void aParameterThatDiffersFromItsVaryArgumentIsNotStored() {
    lookups.loadWith(key -> filtered(this::byTenant, () -> count(key)));
    Supplier<Object> read = () -> lookups.findForTenant(id, "constant");

    assertThat(List.of(as("old", read), as("other", read))).containsExactly(1L, 0L);
  }

  @Test
  void aFilterWithoutParametersMayBeEnabledWithinTheMethod() {
    lookups.loadWith(key -> filtered(session -> session.enableFilter("named"), () -> count(key)));

    assertThat(List.of(lookups.find(id), lookups.find(id))).containsExactly(1L, 1L);
    assertThat(lookups.loads()).isEqualTo(1);
  }

  @Test
  void aListThatIsInVaryMayBeSetWithinTheMethod() {
    Supplier<List<String>> tenants = () -> List.of(TENANT.get(), "shared");
    lookups.loadWith(
        key ->
            filtered(
                session ->
                    session.enableFilter("owned").setParameterList("tenantName", tenants.get()),
                () -> count(key)));

    assertEachTenantHitsItsOwn(() -> lookups.findForTenant(id, tenants.get()));
  }

  @Test
  void aResolversFilterThatIsEnabledWithinTheMethodIsNotStored() {
    lookups.loadWith(
        key -> filtered(session -> session.enableFilter("resolved"), () -> count(key)));

    assertThat(List.of(as("old", () -> lookups.find(id)), as("other", () -> lookups.find(id))))
        .containsExactly(1L, 0L);
  }

  @Test
  void aValueThatIsReadWithTheCallersFilterDisabledIsNotStored() {
    assertUnfilteredValueIsNotStored(
        () -> filtered(session -> session.disableFilter("owned"), () -> count(id)));
  }

  @Test
  void aValueThatIsReadInANewSessionWithoutTheCallersFilterIsNotStored() {
    TransactionTemplate separate = Standalone.transaction(application);
    separate.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

    assertUnfilteredValueIsNotStored(() -> separate.execute(status -> count(id)));
  }

  @Test
  void aResolverMayRunAQuery() {
    onOpening.set(session -> session.enableFilter("resolved"));
    ON_RESOLVING.set(() -> entities.createNativeQuery("select 1").getSingleResult());

    assertEachTenantHitsItsOwn(() -> lookups.find(id));
  }

  @Test
  void aResolverMayCallACachedMethod() {
    onOpening.set(session -> session.enableFilter("resolved"));
    ON_RESOLVING.set(() -> lookups.page(id));

    assertEachTenantHitsItsOwn(() -> lookups.find(id));
  }

  private void assertUnfilteredValueIsNotStored(Supplier<Object> unfiltered) {
    Supplier<Object> read = () -> filtered(this::byTenant, () -> lookups.find(id));
    lookups.loadWith(key -> unfiltered.get());
    assertThat(as("other", read)).isEqualTo(1L);

    lookups.loadWith(this::count);
    assertThat(as("other", read)).isEqualTo(0L);
  }

  private void assertEachTenantHitsItsOwn(Supplier<Object> read) {
    assertThat(List.of(as("old", read), as("other", read), as("old", read), as("other", read)))
        .containsExactly(1L, 0L, 1L, 0L);
    assertThat(lookups.loads()).isEqualTo(2);
  }

  private static Object as(String tenant, Supplier<Object> read) {
    TENANT.set(tenant);
    return read.get();
  }

  private Object among(List<String> tenants) {
    return filtered(
        session -> session.enableFilter("owned").setParameterList("tenantName", tenants),
        () -> lookups.find(id));
  }

  private void byTenant(Session session) {
    session.enableFilter("owned").setParameter("tenantName", TENANT.get());
  }

  private Object filtered(Consumer<Session> enable, Supplier<Object> read) {
    return Standalone.transaction(application)
        .execute(
            status -> {
              enable.accept(entities.unwrap(Session.class));
              return read.get();
            });
  }

  private Long count(int key) {
    return entities
        .createQuery("select count(m) from FilteredMember m where m.id = :id", Long.class)
        .setParameter("id", key)
        .getSingleResult();
  }
}
