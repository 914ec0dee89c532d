package dev.freshet.core.settings;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The caches and {@code evict} rules that a settings file declares. Reading them needs no passwords
 * or other secrets.
 *
 * @param rules the rules of the {@code evict} section; if there are any, {@code caches} may be
 *     empty
 */
public record CacheDeclarations(
    String name, Map<String, CacheSettings> caches, List<EvictRule> rules, WatchList watch) {

  /** Reads and validates {@code name}, {@code caches} and {@code evict}. */
  public static CacheDeclarations read(SettingNode root) {
    String name = root.get("name").parse(DeploymentSettings::validName);
    List<EvictRule> rules = EvictRule.readAll(root.get("evict"), name);
    boolean onlyRules = !rules.isEmpty() && root.get("caches").entries().isEmpty();
    return new CacheDeclarations(
        name,
        onlyRules ? Map.of() : DeploymentSettings.readCaches(root),
        rules,
        WatchList.read(root));
  }

  /**
   * Returns everything that the pipeline invalidates by key: the caches that are not observed, and
   * each {@code evict} rule represented as a cache.
   */
  public List<CacheSettings> cachesAndRules() {
    return Stream.concat(
            caches.values().stream().filter(cache -> !cache.isObserved()),
            rules.stream().map(EvictRule::cache))
        .toList();
  }

  /** Returns the table dependencies of all caches and rules. */
  public List<TableDependency> dependencies() {
    return cachesAndRules().stream().flatMap(cache -> cache.dependencies().stream()).toList();
  }
}
