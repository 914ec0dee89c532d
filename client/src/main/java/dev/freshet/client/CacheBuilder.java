package dev.freshet.client;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import javax.sql.DataSource;

/**
 * A cache that still needs to be told where its values come from.
 *
 * @param <K> the type of its keys
 * @param <V> the type of its values
 */
public final class CacheBuilder<K, V> {
  private final Freshet freshet;
  private final CacheSettings settings;
  private final Keys<K> keys;
  private final Codec<V> codec;

  CacheBuilder(Freshet freshet, CacheSettings settings, Keys<K> keys, Codec<V> codec) {
    this.freshet = freshet;
    this.settings = settings;
    this.keys = keys;
    this.codec = codec;
  }

  /**
   * Opens a {@code table} or {@code query} cache, whose rows Freshet reads and stores as JSON.
   *
   * @param primary connections to the primary; a load fails on a replica
   * @throws SettingsException if the cache has neither a {@code table} nor a {@code query}
   */
  public FreshCache<K, V> loadFrom(DataSource primary) {
    if (settings.origin() instanceof Origin.Application) {
      throw new SettingsException(
          "Cache '" + settings.name() + "' has no table or query; open it with loadWith");
    }
    return freshet.open(
        settings, keys, codec, new JdbcLoader(settings, requireNonNull(primary))::load);
  }

  /**
   * Opens a cache that the application loads.
   *
   * @throws SettingsException if the cache has a {@code table} or a {@code query}: such a cache
   *     holds the same JSON whoever loads it
   */
  public FreshCache<K, V> loadWith(Loader<? super K, ? extends V> loader) {
    requireNonNull(loader);
    if (!(settings.origin() instanceof Origin.Application)) {
      throw new SettingsException(
          "Cache '" + settings.name() + "' has a table or query; open it with loadFrom");
    }
    return freshet.open(
        settings,
        keys,
        codec,
        key -> {
          V value = loader.load(key.given());
          return value == null ? null : codec.encode(value);
        });
  }
}
