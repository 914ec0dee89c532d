package dev.freshet.topics;

import dev.freshet.core.settings.ScalarParsers;
import dev.freshet.core.settings.SettingNode;
import java.time.Duration;
import java.util.Optional;

/**
 * The {@code max-lag} setting: how far a role may fall behind while it works, before it skips to
 * the present with a flush (rule 8). Time in which it is stopped or must wait does not count, since
 * a short backlog is better applied, however old it is.
 *
 * @param most empty for no limit
 */
public record LagLimit(Optional<Duration> most) {
  private static final Duration DEFAULT = Duration.ofSeconds(30);
  private static final Duration LEAST = Duration.ofSeconds(1);

  /** Reads and validates the setting. */
  public static LagLimit read(SettingNode root) {
    SettingNode setting = root.get("max-lag");
    Optional<Duration> most = setting.orElse(ScalarParsers::durationOrNone, Optional.of(DEFAULT));
    if (most.filter(given -> given.compareTo(LEAST) < 0).isPresent()) {
      throw setting.problem("must be at least 1s, or none");
    }
    return new LagLimit(most);
  }

  /** Whether a role that is so far behind must skip. */
  public boolean isPassedBy(Duration lag) {
    return most.filter(limit -> lag.compareTo(limit) > 0).isPresent();
  }
}
