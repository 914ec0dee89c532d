package dev.freshet.core.mark;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.Fingerprint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The caches that a beat vouches for, each with the shape of its keys.
 *
 * @param origins for those whose origin is known, what identifies their captured tables
 */
public record BeatCacheList(Map<Fingerprint, KeyShape> caches, Map<Fingerprint, String> origins) {
  /** A listing that tells of no origins. */
  public BeatCacheList(Map<Fingerprint, KeyShape> caches) {
    this(caches, Map.of());
  }

  /** Returns the same caches with these origins. */
  public BeatCacheList with(Map<Fingerprint, String> known) {
    return new BeatCacheList(caches, known);
  }

  /** Returns each fingerprint followed by its shape and its origin, in a fixed order. */
  List<String> flattened() {
    return caches.entrySet().stream()
        .sorted(Comparator.comparing(cache -> cache.getKey().text()))
        .flatMap(
            cache ->
                Stream.of(
                    cache.getKey().text(),
                    cache.getValue().toString(),
                    origins.getOrDefault(cache.getKey(), "")))
        .toList();
  }
}
