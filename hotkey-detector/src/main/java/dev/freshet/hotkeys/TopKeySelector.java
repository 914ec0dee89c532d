package dev.freshet.hotkeys;

import com.google.common.collect.Maps;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.Fingerprint;
import java.util.HashMap;
import java.util.Map;

/** Selects the keys of one partition that belong in their cache's ranking. */
final class TopKeySelector {
  /** The limit on ranked keys, over all caches together. */
  static final int MAX_KEYS = 100_000;

  static final int MAX_KEYS_PER_CACHE = 10_000;

  private static final int CHARACTERS_PER_KEY = 80;

  /** In each round, a full ranking admits one new key for every this many keys that it holds. */
  private static final int KEYS_PER_NEWCOMER = 100;

  private TopKeySelector() {}

  /**
   * Adds the recent reads to {@code scores}, and returns each cache's top keys with their decayed
   * read counts.
   *
   * <p>The reads of one round could never beat scores built up over hours. So when a ranking is
   * full, the busiest keys outside the ranking start from its lowest score, as in Space-Saving:
   * Metwally et al., ICDT 2005.
   */
  static Map<Fingerprint, Map<EntryName, Long>> updateAndSelect(
      Map<EntryName, DecayingScore> scores, Map<EntryName, Long> recent, long now) {
    recent.forEach(
        (name, reads) ->
            scores.put(name, scores.getOrDefault(name, DecayingScore.NONE).plus(reads, now)));
    Map<Fingerprint, Map<EntryName, Long>> recentByCache = byCache(recent);
    topKeys(scores, now)
        .forEach(
            (cache, leaders) -> {
              Map<EntryName, Long> unranked =
                  Maps.filterKeys(
                      recentByCache.getOrDefault(cache, Map.of()),
                      name -> !leaders.containsKey(name));
              long lowest = leaders.values().stream().min(Long::compare).orElse(0L);
              KeyCounts.busiest(unranked, 1 + leaders.size() / KEYS_PER_NEWCOMER)
                  .forEach(
                      (name, reads) ->
                          scores.put(name, DecayingScore.NONE.plus(lowest + reads, now)));
            });
    return topKeys(scores, now);
  }

  /**
   * Returns each cache's top keys, up to an equal share of {@link #MAX_KEYS}. Keys whose read count
   * has decayed to zero are left out.
   */
  private static Map<Fingerprint, Map<EntryName, Long>> topKeys(
      Map<EntryName, DecayingScore> scores, long now) {
    Map<EntryName, Long> reads =
        Maps.transformValues(scores, score -> Math.round(score.reads(now)));
    Map<Fingerprint, Map<EntryName, Long>> leaders =
        byCache(Maps.filterValues(reads, count -> count > 0));
    int maxKeys = Math.min(MAX_KEYS_PER_CACHE, MAX_KEYS / Math.max(1, leaders.size()));
    leaders.replaceAll(
        (cache, all) -> KeyCounts.busiest(all, maxKeys, maxKeys * CHARACTERS_PER_KEY));
    return leaders;
  }

  private static Map<Fingerprint, Map<EntryName, Long>> byCache(Map<EntryName, Long> counts) {
    Map<Fingerprint, Map<EntryName, Long>> byCache = new HashMap<>();
    counts.forEach(
        (name, count) ->
            byCache.computeIfAbsent(name.fingerprint(), first -> new HashMap<>()).put(name, count));
    return byCache;
  }
}
