package dev.freshet.client;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.InvalidSettings;
import dev.freshet.core.settings.SettingsFile;
import java.nio.file.Path;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/**
 * An application's connection to one Freshet deployment. Create one per process, and close it at
 * the end.
 *
 * <pre>{@code
 * try (Freshet freshet = Freshet.connect(Path.of("freshet.yaml"))) {
 *   FreshCache<Integer, Track> tracks =
 *       freshet.cache("track", Integer.class, Codec.json(Track.class)).loadFrom(dataSource);
 *   Optional<Track> track = tracks.get(42);
 * }
 * }</pre>
 */
public final class Freshet implements AutoCloseable {
  private final Deployment deployment;
  private final Time time;
  private final Shards shards;
  private final ConcurrentMap<String, Loads> loads = new ConcurrentHashMap<>();
  private final Outage outage;
  private volatile boolean closed;

  Freshet(Deployment deployment, Time time) {
    this.deployment = deployment;
    this.time = time;
    this.shards = new Shards(deployment);
    this.outage = new Outage(time);
  }

  /**
   * Reads {@code name}, {@code redis} and {@code caches} from a settings file. This succeeds while
   * Redis is down; reads then go to their loaders.
   *
   * @throws SettingsException if the file is missing or wrong
   */
  public static Freshet connect(Path settings) {
    try {
      return new Freshet(Deployment.read(SettingsFile.open(settings)), Time.SYSTEM);
    } catch (InvalidSettings e) {
      throw new SettingsException(e);
    }
  }

  /**
   * Begins to open a cache that the settings declare. Keep the cache that results: readers share
   * loads within it.
   *
   * @param keyType the class of a single value, a record whose components are named like the key's
   *     columns, or {@code List} for the values in the key's order
   * @throws SettingsException if there is no such cache, or the key type does not fit its key
   */
  public <K, V> CacheBuilder<K, V> cache(String name, Class<K> keyType, Codec<V> codec) {
    try {
      CacheSettings settings = deployment.cache(name);
      return new CacheBuilder<>(
          this, settings, new Keys<>(deployment.name(), settings, keyType), codec);
    } catch (InvalidSettings e) {
      throw new SettingsException(e);
    }
  }

  /** Closes the connections to Redis. Later reads throw {@link IllegalStateException}. */
  @Override
  public void close() {
    closed = true;
    loads.values().forEach(Loads::close);
    shards.close();
  }

  <K, V> FreshCache<K, V> open(
      CacheSettings settings, Keys<K> keys, Codec<V> codec, Loader<Key<K>, byte[]> loader) {
    requireOpen();
    Loads capped = loads.computeIfAbsent(settings.name(), name -> new Loads(settings, time));
    Rules rules = new Rules(settings.tuning(), time);
    Marks marks = new Marks(settings.fingerprint(), time);
    Flight.Context<K> context =
        new Flight.Context<>(settings, shards, marks, rules, capped, loader, outage, time);
    return new BlockingCache<>(
        settings.name(), new ReadPath<>(keys, context), rules, codec, this::requireOpen);
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("This Freshet is closed");
    }
  }
}
