package dev.freshet.warmer.internal.keys;

import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Supplies the keys that a warming run loads. */
public interface KeySource<K> {
  /** Receives each page of keys. */
  interface KeyPageConsumer<K> {
    /**
     * {@code cursor} is where to resume after this page. It is empty if the source can only restart
     * from the beginning.
     */
    void accept(List<K> keys, String cursor) throws InterruptedException;
  }

  static <K> KeySource<K> of(
      WarmableCache<K> cache, WarmSettingsSection warmSection, @Nullable DataSource primary) {
    CacheSettings settings = cache.settings();
    if (settings.arguments().isEmpty() && !settings.isByPrimaryKey()) {
      return new SingleKeySource<>();
    }
    return warmSection.top().isPresent()
        ? new TopKeySource<>(
            cache.shards(), cache.settings().fingerprint(), warmSection.top().getAsInt())
        : new DatabaseKeySource<>(cache, warmSection.keys(), primary);
  }

  /**
   * Throws a {@code SettingsException} if, with these settings, the source can never supply keys.
   */
  default void requireUsable() {}

  /** False while the source has no keys yet, and a run should wait. */
  default boolean isReady() {
    return true;
  }

  /** Returns a quick estimate of the number of keys, or 0 if the number is unknown. */
  long estimate(KeyShape shape) throws SQLException;

  /**
   * Passes the keys after {@code cursor} to {@code pages}. {@code batchLoader} converts key parts
   * to the application's key type.
   */
  void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPageConsumer<K> pages)
      throws SQLException, InterruptedException;
}
