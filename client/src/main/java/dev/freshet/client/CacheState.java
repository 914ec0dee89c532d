package dev.freshet.client;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * What one client keeps for one cache, however often the cache is opened.
 *
 * @param near null if the cache has none
 */
record CacheState(
    CacheSettings settings,
    Rules rules,
    Loads loads,
    Marks marks,
    Writes writes,
    Heat heat,
    @Nullable NearCache near,
    Tally tally,
    Time time) {

  static CacheState of(CacheSettings settings, Heat heat, Outage outage, Time time) {
    Tuning tuning = settings.tuning();
    Rules rules = new Rules(tuning, time);
    Marks marks = new Marks(settings.fingerprint(), outage, time);
    Writes writes = new Writes();
    Tally tally = new Tally(time);
    boolean keepsAny =
        tuning.near() == Tuning.Near.ALL || (tuning.near() == Tuning.Near.HOT && heat.isCounted());
    NearCache near =
        keepsAny
            ? new NearCache(tuning.nearBytes(), rules, marks, writes, heat, tally, time)
            : null;
    return new CacheState(
        settings, rules, new Loads(settings, tally, time), marks, writes, heat, near, tally, time);
  }

  String name() {
    return settings.name();
  }

  Tuning tuning() {
    return settings.tuning();
  }
}
