package dev.freshet.hotkeys;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Each cache's {@code hot-above} setting: the reads per second at which a key becomes hot. */
final class HotKeyThresholds {
  private final Map<Fingerprint, Integer> byCache = new HashMap<>();

  HotKeyThresholds(Collection<CacheSettings> caches) {
    for (CacheSettings cache : caches) {
      cache.tuning().hotAbove().ifPresent(rate -> byCache.put(cache.fingerprint(), rate));
    }
  }

  /**
   * Returns the threshold of the key's cache. Empty if the cache has {@code hot-above: off}, or if
   * the key belongs to a different definition of the cache than this server's.
   */
  Optional<Integer> of(EntryName name) {
    return Optional.ofNullable(byCache.get(name.fingerprint()));
  }
}
