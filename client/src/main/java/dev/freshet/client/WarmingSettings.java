package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A cache's {@code warm} section, made in code; see {@link FreshetSettings.Cache#warm}. It is for
 * one thread at a time.
 */
public final class WarmingSettings {
  private final Map<String, Object> section = new LinkedHashMap<>();

  WarmingSettings() {}

  /** Warms on a schedule of five fields, such as {@code 0 5 * * *}. */
  public WarmingSettings cron(String schedule, ZoneId zone) {
    return set("cron", schedule).set("zone", zone.getId());
  }

  /** Warms the keys that a query returns, in columns named like the parts of the key. */
  public WarmingSettings keys(String sql) {
    return set("keys", sql);
  }

  /** Warms this many of the most-read keys. */
  public WarmingSettings top(int keys) {
    return set("top", keys);
  }

  /** Sets the most keys that are loaded in a second. */
  public WarmingSettings rate(int keysPerSecond) {
    return set("rate", keysPerSecond);
  }

  /** Sets whether a run follows the start of a warmer. */
  public WarmingSettings atStart(boolean warms) {
    return set("at-start", warms);
  }

  /** Sets whether a run follows a flush, or the loss of a shard's data. */
  public WarmingSettings afterFlush(boolean warms) {
    return set("after-flush", warms);
  }

  Map<String, Object> section() {
    return section;
  }

  private WarmingSettings set(String setting, Object value) {
    section.put(setting, requireNonNull(value, setting));
    return this;
  }
}
