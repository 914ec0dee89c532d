package dev.freshet.core.mark;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.Fingerprint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A beat's <em>listing</em>: the caches that the beat vouches for, each with the shape of its keys.
 * The cdc-consumer builds the listing, and the invalidator copies it into the mark.
 *
 * @param origins the origin of each cache's captured tables, where it is known (rule 9)
 */
public record BeatCacheList(Map<Fingerprint, KeyShape> caches, Map<Fingerprint, String> origins) {
  /** A listing without origins. */
  public BeatCacheList(Map<Fingerprint, KeyShape> caches) {
    this(caches, Map.of());
  }

  /** Returns the same caches with these origins. */
  public BeatCacheList withOrigins(Map<Fingerprint, String> known) {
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
