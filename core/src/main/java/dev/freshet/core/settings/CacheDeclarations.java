package dev.freshet.core.settings;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a settings file says is cached, which takes no secret to read.
 *
 * @param rules those of the {@code evict} section, which may stand in for {@code caches}
 */
public record CacheDeclarations(
    String name, Map<String, CacheSettings> caches, List<EvictRule> rules) {

  /** Reads and validates {@code name}, {@code caches} and {@code evict}. */
  public static CacheDeclarations read(SettingNode root) {
    String name = root.get("name").parse(DeploymentSettings::validName);
    List<EvictRule> rules = EvictRule.readAll(root.get("evict"), name);
    boolean onlyRules = !rules.isEmpty() && root.get("caches").entries().isEmpty();
    return new CacheDeclarations(
        name, onlyRules ? Map.of() : DeploymentSettings.readCaches(root), rules);
  }

  /** Returns all that the pipeline follows: the caches, and the rules in the form of caches. */
  public List<CacheSettings> followed() {
    return Stream.concat(caches.values().stream(), rules.stream().map(EvictRule::cache)).toList();
  }

  /** Returns the dependencies of all that it follows. */
  public List<TableDependency> dependencies() {
    return followed().stream().flatMap(cache -> cache.dependencies().stream()).toList();
  }
}
