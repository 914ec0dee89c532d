package dev.freshet.spring.internal.cache;

import dev.freshet.client.Codec;
import dev.freshet.spring.internal.VariantLabels;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The settings of one cache that come from the application's other beans.
 *
 * @param codec how the cache's values are written
 * @param scopeParts each returns, for the calling thread, something that separates callers' values
 *     but is not in the key: a key prefix, a data source's route, or Hibernate's tenant or filters.
 *     A part returns null while it has nothing to separate.
 */
public record CacheCodecAndScope(Codec<Object> codec, List<Supplier<@Nullable String>> scopeParts) {

  /**
   * Returns the calling thread's scope.
   *
   * @throws IllegalArgumentException if a part cannot be determined, for example on a thread
   *     without a tenant
   */
  List<String> scope() {
    if (scopeParts.isEmpty()) {
      return List.of();
    }
    try {
      return scopeParts.stream().map(Supplier::get).filter(Objects::nonNull).toList();
    } catch (VariantLabels.UnlabelledValueException e) {
      throw e;
    } catch (RuntimeException e) {
      // The application's own message may name a tenant.
      throw new IllegalArgumentException(
          "asking for its prefix or tenant threw " + e.getClass().getName(), e);
    }
  }
}
