package dev.freshet.spring.internal.config;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One cache's settings. docs/settings.md has their defaults.
 *
 * @param maxStaleness Age that no value exceeds, such as 5s.
 * @param clockSkew How far the clocks of two machines may differ.
 * @param ttl How long Redis keeps a value, or none.
 * @param absentTtl How long Redis keeps a null.
 * @param jitter Most that is added to a TTL, such as 10%.
 * @param beta How eagerly entries are refreshed before they expire.
 * @param loadTimeout How long a load may wait for its turn, and then run.
 * @param maxLoads How many loads this process runs at one time.
 * @param maxVariants How many variants of one key Redis holds.
 * @param whenBehind What a read does while the pipeline is behind: reload or serve-stale.
 * @param near Which keys this process keeps in memory: off, hot or all.
 * @param nearSize Most that this process keeps, such as 32MiB.
 * @param hotAbove Reads a second above which a key is hot, or off.
 * @param compressAbove Size above which values are compressed.
 * @param version Text to change whenever the meaning of the values does.
 * @param table Table whose single rows are cached.
 * @param query Query whose rows are cached.
 * @param key Names of the parts of the key.
 * @param vary Names of the arguments that are no columns.
 * @param fold Either lower, or lower for single parts of the key.
 * @param dependsOn Tables that values are read from. Without them, the cache is observed.
 * @param orFlush Whether a table's cache is flushed on a change whose old key is not logged.
 * @param onChange What follows a change: delete or refresh.
 * @param bloom Whether a table's cache has a Bloom filter, or the filter's rate of errors.
 * @param warm When and what to preload.
 */
public record CacheProperties(
    @Nullable String maxStaleness,
    @Nullable String clockSkew,
    @Nullable String ttl,
    @Nullable String absentTtl,
    @Nullable String jitter,
    @Nullable String beta,
    @Nullable String loadTimeout,
    @Nullable String maxLoads,
    @Nullable String maxVariants,
    @Nullable String whenBehind,
    @Nullable String near,
    @Nullable String nearSize,
    @Nullable String hotAbove,
    @Nullable String compressAbove,
    @Nullable String version,
    @Nullable String table,
    @Nullable String query,
    @Nullable List<String> key,
    @Nullable List<String> vary,
    @Nullable Map<String, String> fold,
    @Nullable List<DependencyProperties> dependsOn,
    @Nullable String orFlush,
    @Nullable String onChange,
    @Nullable String bloom,
    @Nullable WarmProperties warm) {
  /**
   * An item of {@code depends-on}.
   *
   * @param table Table that values are read from.
   * @param key Its columns that hold the cache's key.
   * @param via Query that turns a changed row into keys.
   * @param maxKeys Most keys that the query may return before the cache is flushed.
   * @param columns Only columns that the values are made of.
   * @param orFlush Whether to flush on a change whose old key is not logged.
   */
  public record DependencyProperties(
      @Nullable String table,
      @Nullable List<String> key,
      @Nullable String via,
      @Nullable String maxKeys,
      @Nullable List<String> columns,
      @Nullable String orFlush) {}

  /**
   * The section {@code warm}, for a warmer in this application.
   *
   * @param cron Schedule of five fields.
   * @param zone Time zone of the schedule.
   * @param atStart Whether a run follows the warmer's start.
   * @param afterFlush Whether a run follows a flush.
   * @param keys Query that returns the keys to warm.
   * @param top How many of the most-read keys to warm.
   * @param rate Most keys to load in a second.
   */
  public record WarmProperties(
      @Nullable String cron,
      @Nullable String zone,
      @Nullable String atStart,
      @Nullable String afterFlush,
      @Nullable String keys,
      @Nullable String top,
      @Nullable String rate) {}
}
