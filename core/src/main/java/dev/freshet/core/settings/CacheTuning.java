package dev.freshet.core.settings;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The settings of a cache that may change without changing its fingerprint.
 *
 * @param ttl empty if entries never expire
 * @param jitter the most that is added to a TTL, as a fraction of it
 * @param beta how eagerly entries are refreshed before they expire; 0 turns early refresh off
 * @param hotAbove the reads per second, across all clients, above which a key is hot; empty if
 *     reads are not counted
 */
public record CacheTuning(
    Duration maxStaleness,
    Duration clockSkew,
    Optional<Duration> ttl,
    Duration absentTtl,
    double jitter,
    double beta,
    Duration loadTimeout,
    int maxLoads,
    int maxVariants,
    BehindPolicy whenBehind,
    ChangePolicy onChange,
    NearPolicy near,
    long nearBytes,
    OptionalInt hotAbove,
    long compressAboveBytes) {

  /** What a read does with an entry that no mark vouches for within the bound. */
  public enum BehindPolicy {
    RELOAD,
    SERVE_STALE
  }

  /** What happens after a changed key that was cached has been deleted. */
  public enum ChangePolicy {
    DELETE,
    REFRESH
  }

  /** Which keys a process keeps in its own memory. */
  public enum NearPolicy {
    OFF,
    HOT,
    ALL
  }

  static final CacheTuning DEFAULTS =
      new CacheTuning(
          /* maxStaleness= */ Duration.ofSeconds(5),
          /* clockSkew= */ Duration.ofMillis(250),
          /* ttl= */ Optional.of(Duration.ofHours(1)),
          /* absentTtl= */ Duration.ofMinutes(1),
          /* jitter= */ 0.1,
          /* beta= */ 1,
          /* loadTimeout= */ Duration.ofSeconds(10),
          /* maxLoads= */ 32,
          /* maxVariants= */ 100,
          BehindPolicy.RELOAD,
          ChangePolicy.DELETE,
          NearPolicy.HOT,
          /* nearBytes= */ 32 << 20,
          /* hotAbove= */ OptionalInt.of(1_000),
          /* compressAboveBytes= */ 1024);

  static CacheTuning read(SettingNode cache) {
    CacheTuning tuning =
        new CacheTuning(
            cache.get("max-staleness").orElse(ScalarParsers::duration, DEFAULTS.maxStaleness),
            cache.get("clock-skew").orElse(ScalarParsers::duration, DEFAULTS.clockSkew),
            cache.get("ttl").orElse(ScalarParsers::durationOrNone, DEFAULTS.ttl),
            cache.get("absent-ttl").orElse(ScalarParsers::duration, DEFAULTS.absentTtl),
            cache.get("jitter").orElse(ScalarParsers::percentage, DEFAULTS.jitter),
            cache.get("beta").orElse(ScalarParsers::factor, DEFAULTS.beta),
            cache.get("load-timeout").orElse(ScalarParsers::duration, DEFAULTS.loadTimeout),
            cache
                .get("max-loads")
                .orElse(setting -> ScalarParsers.count(setting, 1_000), DEFAULTS.maxLoads),
            cache
                .get("max-variants")
                .orElse(setting -> ScalarParsers.count(setting, 10_000), DEFAULTS.maxVariants),
            cache
                .get("when-behind")
                .orElse(
                    setting -> ScalarParsers.choice(setting, BehindPolicy.class),
                    DEFAULTS.whenBehind),
            cache
                .get("on-change")
                .orElse(
                    setting -> ScalarParsers.choice(setting, ChangePolicy.class),
                    DEFAULTS.onChange),
            cache
                .get("near")
                .orElse(setting -> ScalarParsers.choice(setting, NearPolicy.class), DEFAULTS.near),
            cache.get("near-size").orElse(ScalarParsers::bytes, DEFAULTS.nearBytes),
            cache.get("hot-above").orElse(ScalarParsers::rateOrOff, DEFAULTS.hotAbove),
            cache.get("compress-above").orElse(ScalarParsers::bytes, DEFAULTS.compressAboveBytes));
    Duration minimum = tuning.clockSkew.plus(DeploymentSettings.BEAT_INTERVAL).multipliedBy(2);
    if (tuning.maxStaleness.compareTo(minimum) < 0) {
      throw cache
          .get("max-staleness")
          .problem(
              "must be at least %dms, twice the sum of clock-skew and the %dms beat. Raise it, or lower clock-skew."
                  .formatted(minimum.toMillis(), DeploymentSettings.BEAT_INTERVAL.toMillis()));
    }
    return tuning;
  }
}
