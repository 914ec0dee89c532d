package dev.freshet.spring.internal.config;

import dev.freshet.spring.internal.VariantLabels;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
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

/** Names the tenant whose rows a thread would read under Hibernate's multi-tenancy. */
final class HibernateTenantResolvers {
  private HibernateTenantResolvers() {}

  /**
   * Returns a supplier of the current tenant's name for each entity manager factory that has
   * tenants.
   */
  static List<Supplier<String>> findAll(ListableBeanFactory beans) {
    List<Supplier<String>> tenants = new ArrayList<>();
    for (EntityManagerFactory factory :
        beans.getBeansOfType(EntityManagerFactory.class, false, true).values()) {
      CurrentTenantIdentifierResolver<Object> resolver;
      try {
        resolver =
            factory.unwrap(SessionFactoryImplementor.class).getCurrentTenantIdentifierResolver();
      } catch (PersistenceException | ScopeNotActiveException anotherProviderOrScoped) {
        continue;
      }
      if (resolver != null) {
        tenants.add(() -> current(resolver));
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
}
