package dev.freshet.core.settings;

import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The sections that the client and the server share.
 *
 * @param name the prefix of Redis keys, topics, the slot and the publication
 * @param rules the rules of the {@code evict} section; empty for a client
 * @param sections the {@code caches} section as written
 */
public record DeploymentSettings(
    String name,
    RedisSettings redis,
    Map<String, CacheSettings> caches,
    List<EvictRule> rules,
    WatchList watch,
    SettingNode sections) {
  /** How often the cdc-consumer sends a beat. */
  public static final Duration BEAT_INTERVAL = Duration.ofMillis(100);

  /**
   * Reads and validates {@code name}, {@code redis}, {@code watch} and {@code caches}, and nothing
   * else.
   */
  public static DeploymentSettings read(SettingNode root) {
    String name = root.get("name").parse(DeploymentSettings::validName);
    return new DeploymentSettings(
        name,
        RedisSettings.read(root.get("redis")),
        readCaches(root),
        List.of(),
        WatchList.read(root),
        root.get("caches"));
  }

  /**
   * Like {@link #read}, and also reads {@code evict}, in whose presence {@code caches} is optional.
   */
  public static DeploymentSettings readWithRules(SettingNode root) {
    CacheDeclarations declared = CacheDeclarations.read(root);
    return new DeploymentSettings(
        declared.name(),
        RedisSettings.read(root.get("redis")),
        declared.caches(),
        declared.rules(),
        declared.watch(),
        root.get("caches"));
  }

  /** Reads and validates {@code caches} alone. */
  public static Map<String, CacheSettings> readCaches(SettingNode root) {
    boolean watches = WatchList.read(root).isSet();
    Map<String, CacheSettings> caches = new LinkedHashMap<>();
    root.get("caches")
        .entries()
        .forEach(
            (cache, section) ->
                caches.put(cache, new CacheSectionReader(cache, section, watches).read()));
    if (caches.isEmpty() && !watches) {
      throw root.get("caches").problem("missing; declare at least one cache, or set `watch: all`");
    }
    return Collections.unmodifiableMap(caches);
  }

  /**
   * Reads {@code create}: whether Freshet may create what it needs in Kafka and in the database.
   */
  public static boolean readCreates(SettingNode root) {
    return root.get("create").orElse(ScalarParsers::flag, true);
  }

  /**
   * Returns the name if it is valid in Redis keys, topic names and replication slot names, and
   * otherwise throws.
   */
  public static String validName(String name) {
    if (name.length() > 32 || !name.matches("[a-z]([_-]?[a-z0-9])*")) {
      throw new IllegalArgumentException(
          "use at most 32 lower-case letters and digits, beginning with a letter; a single - or _"
              + " may join them");
    }
    return name;
  }

  /**
   * Returns everything that the pipeline invalidates by key: the caches that are not observed, and
   * each {@code evict} rule represented as a cache.
   */
  public List<CacheSettings> cachesAndRules() {
    return new CacheDeclarations(name, caches, rules, watch).cachesAndRules();
  }

  /**
   * Returns a cache's settings. Under {@code watch}, an undeclared name is an observed cache.
   * Otherwise this throws, and suggests the closest name.
   */
  public CacheSettings cache(String cache) {
    return find(cache, caches, watch);
  }

  /** Returns a cache's {@code warm} section, unparsed: the warmer validates it. */
  public SettingNode warming(String cache) {
    return sections.get(cache).get("warm");
  }

  /** Like {@link #cache}, for the given caches. */
  public static CacheSettings find(
      String cache, Map<String, CacheSettings> caches, WatchList watch) {
    CacheSettings settings = caches.get(cache);
    if (settings == null && watch.isSet()) {
      return CacheSettings.observed(cache);
    }
    if (settings == null) {
      throw new InvalidSettingsException(
          "No cache is named '"
              + cache
              + "'. "
              + SpellingSuggester.suggest(cache, caches.keySet()));
    }
    return settings;
  }
}
