package dev.freshet.hotkeys;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The reads a second above which each cache's keys are hot. */
final class HotKeyThresholds {
  private final Map<Fingerprint, Integer> byCache = new HashMap<>();

  HotKeyThresholds(Collection<CacheSettings> caches) {
    for (CacheSettings cache : caches) {
      cache.tuning().hotAbove().ifPresent(rate -> byCache.put(cache.fingerprint(), rate));
    }
  }

  /** Empty if the key's cache has no hot keys, or another definition than this server's. */
  Optional<Integer> of(EntryName name) {
    return Optional.ofNullable(byCache.get(name.fingerprint()));
  }
}
