package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.VariantLabels;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
import dev.freshet.spring.internal.jdbc.EnabledFilter;
import dev.freshet.spring.internal.jdbc.HibernateFilters;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.support.ScopeNotActiveException;

/** Names the tenant whose rows a thread would read under Hibernate's multi-tenancy and filters. */
final class HibernateTenantResolvers {
  private final List<Supplier<String>> tenants = new ArrayList<>();
  private final List<Supplier<List<EnabledFilter.Resolved>>> filters = new ArrayList<>();

  HibernateTenantResolvers(ListableBeanFactory beans) {
    beans.getBeansOfType(EntityManagerFactory.class, false, true).forEach(this::add);
  }

  /** Returns a supplier of the current tenant's name for each factory that has tenants. */
  List<Supplier<String>> tenants() {
    return tenants;
  }

  /** Returns the calling thread's filters in all factories. */
  List<EnabledFilter.Resolved> currentFilters() {
    return filters.stream().flatMap(each -> each.get().stream()).toList();
  }

  private void add(String name, EntityManagerFactory factory) {
    SessionFactoryImplementor hibernate;
    try {
      hibernate = factory.unwrap(SessionFactoryImplementor.class);
    } catch (PersistenceException | ScopeNotActiveException anotherProviderOrScoped) {
      return;
    }
    CurrentTenantIdentifierResolver<Object> resolver =
        hibernate.getCurrentTenantIdentifierResolver();
    if (resolver != null) {
      tenants.add(() -> current(resolver));
    }
    if (!hibernate.getDefinedFilterNames().isEmpty()) {
      filters.add(() -> HibernateFilters.ofCaller(name, factory));
    }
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
}
