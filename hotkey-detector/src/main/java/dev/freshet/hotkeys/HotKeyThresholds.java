package dev.freshet.hotkeys;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Each cache's {@code hot-above} setting: the reads per second at which a key becomes hot. */
final class HotKeyThresholds {
  private final Map<Fingerprint, Integer> byCache = new HashMap<>();

  private final Set<String> declared = new HashSet<>();

  HotKeyThresholds(Collection<CacheSettings> caches) {
    for (CacheSettings cache : caches) {
      declared.add(cache.name());
      cache.tuning().hotAbove().ifPresent(rate -> byCache.put(cache.fingerprint(), rate));
    }
  }

  /**
   * Returns the threshold of the key's cache. Empty if the cache has {@code hot-above: off}, or if
   * the key belongs to a different definition of the cache than this server's. An observed cache
   * that the settings do not name has the default.
   */
  Optional<Integer> of(EntryName name) {
    Fingerprint fingerprint = name.fingerprint();
    if (declared.contains(fingerprint.cache()) || !CacheSettings.isValidName(fingerprint.cache())) {
      return Optional.ofNullable(byCache.get(fingerprint));
    }
    CacheSettings observed = CacheSettings.observed(fingerprint.cache());
    return observed.fingerprint().equals(fingerprint)
        ? observed.tuning().hotAbove().stream().boxed().findFirst()
        : Optional.empty();
  }
}
