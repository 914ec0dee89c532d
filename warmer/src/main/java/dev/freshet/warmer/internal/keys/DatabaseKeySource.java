package dev.freshet.warmer.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.warmer.WarmingException;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import dev.freshet.warmer.internal.job.SafeFailureText;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The keys that the {@code warm.keys} query returns or, without that query, the keys in the first
 * table that has the columns of the cache's key.
 */
record DatabaseKeySource<K>(
    WarmableCache<K> cache, Optional<NamedParameterQuery> query, @Nullable DataSource primary)
    implements KeySource<K> {
  @Override
  public void requireUsable() {
    cache.readWarming(
        section -> {
          if (!cache.settings().vary().isEmpty()) {
            throw section.problem(
                "a cache with `vary` is warmed only from keys that the application gives a Warmer");
          } else if (primary == null) {
            throw section.problem("needs `top`, or else give the warmer a DataSource or the keys");
          } else if (query.isEmpty() && DatabaseKeyScan.tableOf(cache.settings()).isEmpty()) {
            throw section.problem(
                "needs `keys` or `top`, since no table in `depends-on` has a `key`");
          }
          return section;
        });
  }

  @Override
  public long estimate(KeyShape shape) throws SQLException {
    try {
      return scan(shape).estimate();
    } catch (SQLException e) {
      // SQLSTATE class 42 means a mistake in the statement.
      if (query.isEmpty() || !String.valueOf(e.getSQLState()).startsWith("42")) {
        throw e;
      }
      throw new WarmingException(
          "caches.%s.warm.keys must be a query that returns the columns %s. %s"
              .formatted(cache.settings().name(), shape.names(), SafeFailureText.describe(e)),
          null);
    }
  }

  @Override
  public void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPageConsumer<K> pages)
      throws SQLException, InterruptedException {
    Fingerprint fingerprint = cache.settings().fingerprint();
    scan(shape)
        .forEachPage(
            cursor.isEmpty() ? List.of() : new EntryName(cursor).parts(),
            (page, next) ->
                pages.accept(
                    batchLoader.keysOf(shape, page), EntryName.of(fingerprint, next).text()));
  }

  private DatabaseKeyScan scan(KeyShape shape) {
    DataSource database = requireNonNull(primary);
    return query.isPresent()
        ? DatabaseKeyScan.ofQuery(database, cache.settings(), shape, query.get())
        : DatabaseKeyScan.ofTable(database, cache.settings(), shape);
  }
}
