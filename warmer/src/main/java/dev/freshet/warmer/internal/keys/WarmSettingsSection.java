package dev.freshet.warmer.internal.keys;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.ScalarParsers;
import dev.freshet.core.settings.SettingNode;
import dev.freshet.warmer.internal.job.CronSchedule;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A cache's {@code warm} section.
 *
 * @param declared false if the cache is warmed only on request
 * @param rate the most keys to load per second; empty for no limit
 */
public record WarmSettingsSection(
    boolean declared,
    Optional<CronSchedule> cron,
    boolean atStart,
    boolean afterFlush,
    Optional<NamedParameterQuery> keys,
    OptionalInt top,
    OptionalInt rate) {
  private static final OptionalInt DEFAULT_RATE = OptionalInt.of(10_000);
  private static final int MAX_TOP = 100_000;

  public static WarmSettingsSection read(SettingNode section, CacheSettings cache) {
    if (!section.isSection()) {
      if (section.isPresent() && !section.text().matches("\\p{Alpha}+")) {
        throw section.problem("expected true, or settings such as {cron: \"0 5 * * *\"}");
      }
      boolean declared = section.orElse(ScalarParsers::flag, false);
      return new WarmSettingsSection(
          declared,
          Optional.empty(),
          true,
          true,
          Optional.empty(),
          OptionalInt.empty(),
          DEFAULT_RATE);
    }
    section.allowing("cron", "zone", "at-start", "after-flush", "keys", "top", "rate");
    SettingNode top = section.get("top");
    if (top.isPresent() && section.get("keys").isPresent()) {
      throw top.problem("cannot be combined with `keys`");
    }
    if (top.isPresent() && !cache.vary().isEmpty()) {
      throw top.problem("cannot be combined with `vary`: reads are counted by key, not by variant");
    }
    if (top.isPresent() && cache.tuning().hotAbove().isEmpty()) {
      throw top.problem("needs reads to be counted, which `hot-above: off` prevents");
    }
    return new WarmSettingsSection(
        true,
        CronSchedule.read(section.get("cron"), section.get("zone")),
        section.get("at-start").orElse(ScalarParsers::flag, true),
        section.get("after-flush").orElse(ScalarParsers::flag, true),
        section.get("keys").orElse(sql -> Optional.of(query(sql)), Optional.empty()),
        top.orElse(
            count -> OptionalInt.of(ScalarParsers.count(count, MAX_TOP)), OptionalInt.empty()),
        section.get("rate").orElse(ScalarParsers::rateOrOff, DEFAULT_RATE));
  }

  private static NamedParameterQuery query(SettingNode setting) {
    NamedParameterQuery query = setting.parse(NamedParameterQuery::parse);
    if (!query.parameters().isEmpty()) {
      throw setting.problem("takes no parameters, but has :" + query.parameters().get(0));
    }
    return query;
  }
}
