package dev.freshet.spring.internal.call;

import dev.freshet.spring.internal.ArgumentNames;
import dev.freshet.spring.internal.jdbc.EnabledFilter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The arguments and the filters that tell the entry that a call loads from the cache's other
 * entries.
 *
 * @param names the names in the cache's {@code key} and {@code vary}
 * @param values the call's value for each name
 * @param filters the Hibernate filters that the caller had before the method ran
 * @param mayNameTenant whether the call has a scope, or the cache has {@code vary}
 */
public record EntryIdentity(
    List<String> names, List<Object> values, List<EnabledFilter> filters, boolean mayNameTenant) {

  /**
   * Returns a filter with parameters that the method has enabled, changed or lost, unless the
   * arguments account for it.
   *
   * @param used the filters of a session from this factory, on which the method runs a statement
   */
  Optional<EnabledFilter> unexpectedFilter(String factory, List<EnabledFilter> used) {
    List<String> usedNames = used.stream().map(EnabledFilter::name).toList();
    return used.stream()
        .filter(filter -> !filters.contains(filter) && !isSetFromArguments(filter))
        .findFirst()
        .or(
            () ->
                filters.stream()
                    .filter(filter -> filter.factory().equals(factory) && filter.hasParameters())
                    .filter(filter -> !usedNames.contains(filter.name()))
                    .findFirst());
  }

  private boolean isSetFromArguments(EnabledFilter filter) {
    return filter.resolved().isEmpty()
        && filter.given().entrySet().stream().allMatch(this::isArgument);
  }

  /** Compares names too, because a tenant's number may equal a row's id by chance. */
  private boolean isArgument(Map.Entry<String, List<String>> parameter) {
    List<String> texts = parameter.getValue();
    return IntStream.range(0, names.size())
        .filter(i -> ArgumentNames.match(names.get(i), parameter.getKey()))
        .mapToObj(i -> String.valueOf(values.get(i)))
        .anyMatch(argument -> texts.equals(List.of(argument)) || texts.toString().equals(argument));
  }
}
