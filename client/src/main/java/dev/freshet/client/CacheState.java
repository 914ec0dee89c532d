package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.core.Time;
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
    Switch position,
    Rules rules,
    Loads loads,
    Marks marks,
    Writes writes,
    Heat heat,
    @Nullable NearCache near,
    Tally tally,
    UnvouchedLoads unvouched,
    OriginJudge originJudge,
    Time time) {

  static CacheState of(
      CacheSettings settings, @Nullable Backend backend, Outage outage, Time time) {
    Tuning tuning = settings.tuning();
    Heat heat = backend == null ? Heat.disabled(time) : Heat.of(tuning, backend.shards(), backend.reporter(), time);
    Tally tally = new Tally(time);
    Switch position =
        backend == null
            ? new Switch(settings.name(), completedFuture(true))
            : backend.checkIn().enrol(settings.name(), tally);
    ReferenceClock reference = backend == null ? new ReferenceClock(time) : backend.reference();
    Rules rules = new Rules(tuning, position, reference, time);
    Marks marks = new Marks(settings.fingerprint(), rules, reference, outage, time);
    Writes writes = new Writes();
    boolean keepsAny =
        tuning.near() == Tuning.Near.ALL || (tuning.near() == Tuning.Near.HOT && heat.isCounted());
    NearCache near =
        keepsAny
            ? new NearCache(tuning.nearBytes(), rules, marks, writes, heat, tally, time)
            : null;
    return new CacheState(
        settings,
        position,
        rules,
        new Loads(settings, tally, time),
        marks,
        writes,
        heat,
        near,
        tally,
        new UnvouchedLoads(settings.name()),
        new OriginJudge(settings.name(), rules, time),
        time);
  }

  String name() {
    return settings.name();
  }

  Tuning tuning() {
    return settings.tuning();
  }
}
