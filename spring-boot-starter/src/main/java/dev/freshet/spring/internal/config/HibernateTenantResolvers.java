package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.VariantLabels;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
import dev.freshet.spring.internal.jdbc.EnabledFilter;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.support.ScopeNotActiveException;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Names the tenant whose rows a thread would read under Hibernate's multi-tenancy and filters. */
final class HibernateTenantResolvers {
  private HibernateTenantResolvers() {}

  /**
   * Returns suppliers of the current tenant's name, for each entity manager factory that has
   * tenants or filters.
   */
  static List<Supplier<@Nullable String>> findAll(ListableBeanFactory beans) {
    List<Supplier<@Nullable String>> tenants = new ArrayList<>();
    for (EntityManagerFactory factory :
        beans.getBeansOfType(EntityManagerFactory.class, false, true).values()) {
      SessionFactoryImplementor hibernate;
      try {
        hibernate = factory.unwrap(SessionFactoryImplementor.class);
      } catch (PersistenceException | ScopeNotActiveException anotherProviderOrScoped) {
        continue;
      }
      CurrentTenantIdentifierResolver<Object> resolver =
          hibernate.getCurrentTenantIdentifierResolver();
      if (resolver != null) {
        tenants.add(() -> current(resolver));
      }
      if (!hibernate.getDefinedFilterNames().isEmpty()) {
        tenants.add(() -> currentFilters(factory));
      }
    }
    return tenants;
  }

  /**
   * Joins the resolver's tenant and the tenants of open sessions. An open session keeps the tenant
   * that it was opened for, whatever the resolver says now.
   */
  private static String current(CurrentTenantIdentifierResolver<Object> resolver) {
    return Stream.concat(
            Stream.of(VariantLabels.label("the tenant", resolver.resolveCurrentTenantIdentifier())),
            CurrentTransaction.sessions()
                .flatMap(session -> session.tenant().stream())
                .map(tenant -> VariantLabels.label("the tenant", tenant)))
        .distinct()
        .collect(Collectors.joining("\0"));
  }

  /**
   * Names the filters of the thread's session, or else those that a new session starts with.
   * Opening a session takes no connection. Returns null if no filter is enabled.
   */
  private static @Nullable String currentFilters(EntityManagerFactory factory) {
    if (TransactionSynchronizationManager.getResource(factory)
        instanceof EntityManagerHolder bound) {
      return filtersOf(bound.getEntityManager());
    }
    try (EntityManager opened = factory.createEntityManager()) {
      return filtersOf(opened);
    }
  }

  private static @Nullable String filtersOf(EntityManager session) {
    List<EnabledFilter> filters = EnabledFilter.allOf(session.unwrap(SessionImplementor.class));
    return filters.isEmpty()
        ? null
        : filters.stream().map(EnabledFilter::label).collect(Collectors.joining());
  }
}
