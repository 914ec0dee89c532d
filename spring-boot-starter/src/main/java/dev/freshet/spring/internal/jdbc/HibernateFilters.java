package dev.freshet.spring.internal.jdbc;

import static java.util.Objects.requireNonNull;

import dev.freshet.spring.internal.VariantLabels;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.hibernate.engine.spi.FilterDefinition;
import org.hibernate.engine.spi.LoadQueryInfluencers;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.internal.FilterImpl;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Reads the filters that are enabled on Hibernate's sessions. */
public final class HibernateFilters {
  private HibernateFilters() {}

  /**
   * Returns the filters of the thread's session, or else those that a new session starts with. It
   * runs the application's parameter resolvers, and for a new session its initializer.
   */
  public static List<EnabledFilter.Resolved> ofCaller(String name, EntityManagerFactory factory) {
    if (TransactionSynchronizationManager.getResource(factory)
        instanceof EntityManagerHolder bound) {
      return resolveAll(name, bound.getEntityManager().unwrap(SessionImplementor.class));
    }
    try (EntityManager opened = factory.createEntityManager()) {
      return resolveAll(name, opened.unwrap(SessionImplementor.class));
    }
  }

  /** Returns a session's filters, ordered by name, without running a resolver. */
  public static List<EnabledFilter> of(String factory, SessionImplementor session) {
    LoadQueryInfluencers influencers = session.getLoadQueryInfluencers();
    return influencers.getEnabledFilterNames().stream()
        .sorted()
        .map(name -> read(factory, (FilterImpl) influencers.getEnabledFilter(name)))
        .toList();
  }

  private static EnabledFilter read(String factory, FilterImpl filter) {
    FilterDefinition definition = filter.getFilterDefinition();
    SortedMap<String, List<String>> given = new TreeMap<>();
    SortedSet<String> resolved = new TreeSet<>();
    for (String name : definition.getParameterNames()) {
      Object value = filter.getParameter(name);
      if (value == null && definition.getParameterResolver(name) != null) {
        resolved.add(name);
      } else {
        given.put(name, textsOf(value));
      }
    }
    return new EnabledFilter(factory, filter.getName(), given, resolved);
  }

  private static List<EnabledFilter.Resolved> resolveAll(
      String factory, SessionImplementor session) {
    List<EnabledFilter.Resolved> filters = new ArrayList<>();
    for (EnabledFilter filter : of(factory, session)) {
      FilterDefinition definition = session.getFactory().getFilterDefinition(filter.name());
      List<List<String>> answers =
          filter.resolved().stream()
              .map(name -> textsOf(requireNonNull(definition.getParameterResolver(name)).get()))
              .toList();
      filters.add(new EnabledFilter.Resolved(filter, answers));
    }
    return filters;
  }

  private static List<String> textsOf(@Nullable Object value) {
    Collection<?> values =
        value instanceof Collection<?> list ? list : Collections.singleton(value);
    return values.stream()
        .map(each -> VariantLabels.label("a parameter of a Hibernate filter", each))
        .toList();
  }
}
