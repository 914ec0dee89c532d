package dev.freshet.spring.internal.cache;

import dev.freshet.client.Codec;
import dev.freshet.spring.internal.VariantLabels;
import java.util.List;
import java.util.function.Supplier;

/**
 * What the application's other beans decide about one cache.
 *
 * @param codec how its values are written
 * @param scopeParts each names, for the calling thread, something that keeps callers' values apart
 *     although no key holds it: a key prefix, a data source's route or Hibernate's tenant
 */
public record CacheSetup(Codec<Object> codec, List<Supplier<String>> scopeParts) {

  /**
   * Returns the calling thread's scope.
   *
   * @throws IllegalArgumentException if it has none, for example on a thread without a tenant
   */
  List<String> scope() {
    if (scopeParts.isEmpty()) {
      return List.of();
    }
    try {
      return scopeParts.stream().map(Supplier::get).toList();
    } catch (VariantLabels.UnlabelledValueException e) {
      throw e;
    } catch (RuntimeException e) {
      // The application's own message may name a tenant.
      throw new IllegalArgumentException(
          "asking for its prefix or tenant threw " + e.getClass().getName(), e);
    }
  }
}
