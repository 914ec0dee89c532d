package dev.freshet.spring.internal.call;

import java.util.List;
import java.util.stream.IntStream;

/**
 * Everything that tells the entry that a call loads from the cache's other entries.
 *
 * @param names the names in the cache's {@code key} and {@code vary}
 * @param values the call's value for each name
 * @param scope what separates the caller from other callers, such as its tenant
 */
public record EntryIdentity(List<String> names, List<Object> values, List<String> scope) {

  /** Compares names too, because a tenant's number may equal a row's id by chance. */
  boolean hasArgument(String name, String text) {
    return IntStream.range(0, names.size())
        .anyMatch(
            i ->
                names.get(i).replace("_", "").equalsIgnoreCase(name.replace("_", ""))
                    && values.get(i).toString().equals(text));
  }

  boolean scopeIncludes(String label) {
    return scope.stream().anyMatch(part -> part.contains(label));
  }
}
