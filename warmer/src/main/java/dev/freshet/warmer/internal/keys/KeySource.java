package dev.freshet.warmer.internal.keys;

import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Where a run gets its keys. */
public interface KeySource<K> {
  /** Takes a page of keys. */
  interface KeyPages<K> {
    /** The cursor resumes after this page; it is empty if the source can only start again. */
    void accept(List<K> keys, String cursor) throws InterruptedException;
  }

  static <K> KeySource<K> of(
      WarmableCache<K> cache, WarmSection warming, @Nullable DataSource primary) {
    CacheSettings settings = cache.settings();
    if (settings.arguments().isEmpty() && !settings.isByPrimaryKey()) {
      return new SingleKeySource<>();
    }
    return warming.top().isPresent()
        ? new TopKeySource<>(
            cache.shards(), cache.settings().fingerprint(), warming.top().getAsInt())
        : new DatabaseKeySource<>(cache, warming.keys(), primary);
  }

  /** Throws a {@code SettingsException} if it could never give keys. */
  default void requireUsable() {}

  /** False while a run should wait for it. */
  default boolean isReady() {
    return true;
  }

  /** Guesses the number of keys, quickly; 0 if it cannot. */
  long estimate(KeyShape shape) throws SQLException;

  /** Gives the keys after a cursor, which the feeder turns into the application's. */
  void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPages<K> pages)
      throws SQLException, InterruptedException;
}
