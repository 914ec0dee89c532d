package dev.freshet.core.mark;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.Fingerprint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The caches that a beat vouches for, each with the shape of its keys. */
public record Listing(Map<Fingerprint, KeyShape> caches) {
  /** Returns each fingerprint followed by its shape, in a fixed order. */
  List<String> flattened() {
    return caches.entrySet().stream()
        .sorted(Comparator.comparing(cache -> cache.getKey().text()))
        .flatMap(cache -> Stream.of(cache.getKey().text(), cache.getValue().toString()))
        .toList();
  }
}
