package dev.freshet.warmer;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.Scalars;
import dev.freshet.core.settings.Setting;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A cache's {@code warm} section.
 *
 * @param declared false if the cache is warmed only when someone asks
 * @param rate the most keys that are loaded in a second; empty for no limit
 */
record Warming(
    boolean declared,
    Optional<Cron> cron,
    boolean atStart,
    boolean afterFlush,
    Optional<Query> keys,
    OptionalInt top,
    OptionalInt rate) {
  private static final OptionalInt DEFAULT_RATE = OptionalInt.of(10_000);
  private static final int MOST_TOP = 100_000;

  static Warming read(Setting section, CacheSettings cache) {
    if (!section.isSection()) {
      if (section.isPresent() && !section.text().matches("\\p{Alpha}+")) {
        throw section.problem("expected true, or settings such as {cron: \"0 5 * * *\"}");
      }
      boolean declared = section.orElse(Scalars::flag, false);
      return new Warming(
          declared,
          Optional.empty(),
          true,
          true,
          Optional.empty(),
          OptionalInt.empty(),
          DEFAULT_RATE);
    }
    section.allowing("cron", "zone", "at-start", "after-flush", "keys", "top", "rate");
    Setting top = section.get("top");
    if (top.isPresent() && section.get("keys").isPresent()) {
      throw top.problem("cannot be combined with `keys`");
    }
    if (top.isPresent() && !cache.vary().isEmpty()) {
      throw top.problem("cannot be combined with `vary`: reads are counted by key, not by variant");
    }
    if (top.isPresent() && cache.tuning().hotAbove().isEmpty()) {
      throw top.problem("needs reads to be counted, which `hot-above: off` prevents");
    }
    return new Warming(
        true,
        Cron.read(section.get("cron"), section.get("zone")),
        section.get("at-start").orElse(Scalars::flag, true),
        section.get("after-flush").orElse(Scalars::flag, true),
        section.get("keys").orElse(sql -> Optional.of(query(sql)), Optional.empty()),
        top.orElse(count -> OptionalInt.of(Scalars.count(count, MOST_TOP)), OptionalInt.empty()),
        section.get("rate").orElse(Scalars::rateOrOff, DEFAULT_RATE));
  }

  private static Query query(Setting setting) {
    Query query = setting.parse(Query::parse);
    if (!query.parameters().isEmpty()) {
      throw setting.problem("takes no parameters, but has :" + query.parameters().get(0));
    }
    return query;
  }
}
