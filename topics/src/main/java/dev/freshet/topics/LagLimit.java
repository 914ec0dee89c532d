package dev.freshet.topics;

import dev.freshet.core.settings.ScalarParsers;
import dev.freshet.core.settings.SettingNode;
import java.time.Duration;
import java.util.Optional;

/**
 * The {@code max-lag} setting: how far the cdc-consumer or the invalidator may fall behind while it
 * is working, before it skips to the present with a flush (rule 8). Time during which the role is
 * stopped or has to wait does not count, because a short backlog is better applied than skipped,
 * however old it is.
 *
 * @param max the limit; empty for no limit
 */
public record LagLimit(Optional<Duration> max) {
  private static final Duration DEFAULT = Duration.ofSeconds(30);
  private static final Duration MIN = Duration.ofSeconds(1);

  /** Reads and validates the setting. */
  public static LagLimit read(SettingNode root) {
    SettingNode setting = root.get("max-lag");
    Optional<Duration> limit = setting.orElse(ScalarParsers::durationOrNone, Optional.of(DEFAULT));
    if (limit.filter(given -> given.compareTo(MIN) < 0).isPresent()) {
      throw setting.problem("must be at least 1s, or none");
    }
    return new LagLimit(limit);
  }

  /** True if the lag exceeds the limit, so that the role must skip its backlog. */
  public boolean isExceededBy(Duration lag) {
    return max.filter(limit -> lag.compareTo(limit) > 0).isPresent();
  }
}
