package dev.freshet.spring.internal.jdbc;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;

/**
 * A filter that is enabled on a Hibernate session, and so decides which rows its queries return.
 *
 * @param factory the name of the entity manager factory's bean
 * @param given the texts of each parameter that has been set, by its name. A list has several.
 * @param resolved the names of the parameters that Hibernate gets from a resolver
 */
public record EnabledFilter(
    String factory,
    String name,
    SortedMap<String, List<String>> given,
    SortedSet<String> resolved) {

  /**
   * A filter of a caller, with what its resolvers answered for that caller.
   *
   * @param answers the texts of each resolved parameter, in the order of their names
   */
  public record Resolved(EnabledFilter filter, List<List<String>> answers) {

    /** Returns a text that differs whenever the factory, the filter or a parameter differs. */
    public String label() {
      return joined(
          List.of(
              filter.factory,
              filter.name,
              joined(List.copyOf(filter.given.keySet())),
              joined(filter.given.values().stream().map(EnabledFilter::joined).toList()),
              joined(answers.stream().map(EnabledFilter::joined).toList())));
    }
  }

  public boolean hasParameters() {
    return !given.isEmpty() || !resolved.isEmpty();
  }

  /** Names the filter and its parameters, but not their values, which may be row data. */
  @Override
  public String toString() {
    return "'" + name + "'" + (given.isEmpty() ? "" : " with " + given.keySet());
  }

  private static String joined(List<String> texts) {
    return texts.stream().map(text -> text.length() + ":" + text).collect(joining());
  }
}
