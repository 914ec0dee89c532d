package dev.freshet.hotkeys;

import com.google.common.collect.Maps;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.Fingerprint;
import java.util.HashMap;
import java.util.Map;

/** Decides which keys of one partition have a place in their cache's ranking. */
final class TopKeySelector {
  /** The places that all caches share. */
  static final int MOST_KEYS = 100_000;

  static final int MOST_PER_CACHE = 10_000;

  private static final int CHARACTERS_PER_PLACE = 80;

  /** Of a full ranking's places, one in so many goes to newcomers in each round. */
  private static final int PLACES_PER_NEWCOMER = 100;

  private TopKeySelector() {}

  /**
   * Adds recent reads to the scores, and returns each cache's leaders with their reads.
   *
   * <p>One round's reads could never beat those of hours. So the busiest keys that find a ranking
   * full start from its lowest score, as in Space-Saving: Metwally et al., ICDT 2005.
   */
  static Map<Fingerprint, Map<EntryName, Long>> play(
      Map<EntryName, DecayingScore> scores, Map<EntryName, Long> recent, long now) {
    recent.forEach(
        (name, reads) ->
            scores.put(name, scores.getOrDefault(name, DecayingScore.NONE).plus(reads, now)));
    Map<Fingerprint, Map<EntryName, Long>> recentByCache = byCache(recent);
    leaders(scores, now)
        .forEach(
            (cache, leaders) -> {
              Map<EntryName, Long> outside =
                  Maps.filterKeys(
                      recentByCache.getOrDefault(cache, Map.of()),
                      name -> !leaders.containsKey(name));
              long lowest = leaders.values().stream().min(Long::compare).orElse(0L);
              KeyCounts.busiest(outside, 1 + leaders.size() / PLACES_PER_NEWCOMER)
                  .forEach(
                      (name, reads) ->
                          scores.put(name, DecayingScore.NONE.plus(lowest + reads, now)));
            });
    return leaders(scores, now);
  }

  /** Returns each cache's share of the places, without keys whose reads have faded to none. */
  private static Map<Fingerprint, Map<EntryName, Long>> leaders(
      Map<EntryName, DecayingScore> scores, long now) {
    Map<EntryName, Long> reads =
        Maps.transformValues(scores, score -> Math.round(score.reads(now)));
    Map<Fingerprint, Map<EntryName, Long>> leaders =
        byCache(Maps.filterValues(reads, count -> count > 0));
    int places = Math.min(MOST_PER_CACHE, MOST_KEYS / Math.max(1, leaders.size()));
    leaders.replaceAll(
        (cache, all) -> KeyCounts.busiest(all, places, places * CHARACTERS_PER_PLACE));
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
