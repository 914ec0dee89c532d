package dev.freshet.spring.internal.cache;

import dev.freshet.spring.internal.VariantLabels;
import dev.freshet.spring.internal.codec.ValueCodec;
import dev.freshet.spring.internal.jdbc.EnabledFilter;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one cache that come from the application's other beans.
 *
 * @param codec how the cache's values are written
 * @param scopeParts each returns, for the calling thread, something that separates callers' values
 *     but is not in the key: a key prefix, a data source's route, or Hibernate's tenant. A part
 *     returns null while it has nothing to separate.
 * @param filters returns the calling thread's Hibernate filters, which separate callers too
 */
public record CacheCodecAndScope(
    ValueCodec codec,
    List<Supplier<@Nullable String>> scopeParts,
    Supplier<List<EnabledFilter.Resolved>> filters) {

  /**
   * What separates one caller from others.
   *
   * @param labels the text of each part and of each filter
   */
  record Scope(List<String> labels, List<EnabledFilter> filters) {}

  public CacheCodecAndScope(ValueCodec codec, List<Supplier<@Nullable String>> scopeParts) {
    this(codec, scopeParts, List::of);
  }

  /**
   * Returns the calling thread's scope.
   *
   * @throws IllegalArgumentException if a part cannot be determined, for example on a thread
   *     without a tenant
   */
  Scope scope() {
    try {
      List<EnabledFilter.Resolved> enabled = filters.get();
      if (scopeParts.isEmpty() && enabled.isEmpty()) {
        return new Scope(List.of(), List.of());
      }
      return new Scope(
          Stream.concat(
                  scopeParts.stream().map(Supplier::get).filter(Objects::nonNull),
                  enabled.stream().map(EnabledFilter.Resolved::label))
              .toList(),
          enabled.stream().map(EnabledFilter.Resolved::filter).toList());
    } catch (VariantLabels.UnlabelledValueException e) {
      throw e;
    } catch (RuntimeException e) {
      // The application's own message may name a tenant.
      throw new IllegalArgumentException(
          "asking for its prefix or tenant threw " + e.getClass().getName(), e);
    }
  }
}
