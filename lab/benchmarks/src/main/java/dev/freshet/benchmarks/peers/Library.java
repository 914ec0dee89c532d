package dev.freshet.benchmarks.peers;

/** A library, in one set-up. All store plain text, which is the quickest codec for each. */
public enum Library {
  CAFFEINE("Caffeine, size and TTL"),
  LETTUCE("Lettuce GET"),
  LETTUCE_CLUSTER("Lettuce GET"),
  LETTUCE_TUNED("Lettuce GET, flushes consolidated"),
  FRESHET("Freshet"),
  FRESHET_UNCOMPRESSED("Freshet without LZ4"),
  FRESHET_NEAR("Freshet, near: all"),
  FRESHET_NEAR_UNCOUNTED("Freshet with hot-above: off"),
  FRESHET_NEAR_METERED("Freshet with metrics"),
  SPRING("Spring Data Redis"),
  SPRING_LOCKING("Spring Data Redis, locking"),
  JETCACHE("JetCache"),
  JETCACHE_NEAR("JetCache, near and unsynchronised"),
  REDISSON("Redisson"),
  REDISSON_NEAR_CAFFEINE("Redisson on Caffeine"),
  REDISSON_NEAR_LRU("Redisson, LRU"),
  REDISSON_NEAR_UNBOUNDED("Redisson, near with no size limit");

  private final String label;

  Library(String label) {
    this.label = label;
  }

  /** Returns its name in a table. */
  public String label() {
    return label;
  }

  /** Connects, as one process of an application would. */
  public Reader open(Scene scene) {
    return switch (this) {
      case CAFFEINE -> new CaffeineReader(scene);
      case LETTUCE -> new LettuceReader(scene, LettuceClient.plain(scene), /* clustered= */ false);
      case LETTUCE_CLUSTER ->
          new LettuceReader(scene, LettuceClient.plain(scene), /* clustered= */ true);
      case LETTUCE_TUNED ->
          new LettuceReader(scene, LettuceClient.tuned(scene), /* clustered= */ false);
      case FRESHET -> new FreshetReader(scene, "item");
      case FRESHET_UNCOMPRESSED -> new FreshetReader(scene, "uncompressed");
      case FRESHET_NEAR -> new FreshetReader(scene, "near");
      case FRESHET_NEAR_UNCOUNTED -> new FreshetReader(scene, "uncounted");
      case FRESHET_NEAR_METERED -> new FreshetReader(scene, "near").metered();
      case SPRING -> new SpringReader(scene, false);
      case SPRING_LOCKING -> new SpringReader(scene, true);
      case JETCACHE -> new JetCacheReader(scene, false);
      case JETCACHE_NEAR -> new JetCacheReader(scene, true);
      case REDISSON -> RedissonReader.remote(scene);
      case REDISSON_NEAR_CAFFEINE -> RedissonReader.nearOnCaffeine(scene);
      case REDISSON_NEAR_LRU -> RedissonReader.nearOnItsOwn(scene);
      case REDISSON_NEAR_UNBOUNDED -> RedissonReader.nearUnbounded(scene);
    };
  }
}
