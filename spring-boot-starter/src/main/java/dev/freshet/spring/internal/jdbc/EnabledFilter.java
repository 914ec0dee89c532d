package dev.freshet.spring.internal.jdbc;

import static java.util.stream.Collectors.joining;

import dev.freshet.spring.internal.VariantLabels;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.hibernate.engine.spi.FilterDefinition;
import org.hibernate.engine.spi.LoadQueryInfluencers;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.internal.FilterImpl;
import org.jspecify.annotations.Nullable;

/**
 * A filter that is enabled on a Hibernate session, and so decides which rows its queries return.
 *
 * @param parameters the text of each parameter's value, by the parameter's name
 */
public record EnabledFilter(String name, SortedMap<String, String> parameters) {

  /**
   * Returns a session's filters, ordered by name. It runs the application's parameter resolvers.
   */
  public static List<EnabledFilter> allOf(SessionImplementor session) {
    LoadQueryInfluencers influencers = session.getLoadQueryInfluencers();
    return influencers.getEnabledFilterNames().stream()
        .sorted()
        .map(name -> of((FilterImpl) influencers.getEnabledFilter(name)))
        .toList();
  }

  /** Returns a text that differs whenever the name or a parameter differs. */
  public String label() {
    return delimited(
        delimited(name)
            + parameters.values().stream().map(EnabledFilter::delimited).collect(joining()));
  }

  private static EnabledFilter of(FilterImpl filter) {
    FilterDefinition definition = filter.getFilterDefinition();
    SortedMap<String, String> parameters = new TreeMap<>();
    for (String name : definition.getParameterNames()) {
      Object value = filter.getParameter(name);
      Supplier<?> resolver = definition.getParameterResolver(name);
      parameters.put(name, textOf(value == null && resolver != null ? resolver.get() : value));
    }
    return new EnabledFilter(filter.getName(), parameters);
  }

  private static String textOf(@Nullable Object value) {
    return value instanceof Collection<?> values
        ? values.stream().map(each -> delimited(textOf(each))).collect(joining("", "\0", ""))
        : VariantLabels.label("a parameter of a Hibernate filter", value);
  }

  private static String delimited(String text) {
    return text.length() + ":" + text;
  }
}
