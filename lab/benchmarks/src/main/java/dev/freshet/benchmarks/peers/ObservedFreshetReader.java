package dev.freshet.benchmarks.peers;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.LoadRecording;
import dev.freshet.core.settings.SettingNode;
import dev.freshet.core.settings.SettingsFile;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import javax.sql.DataSource;

/** An observed cache, each of whose entries depends on five rows that no other entry reads. */
final class ObservedFreshetReader implements PeerReader {
  private static final int ROWS = 5;

  private final HikariDataSource pool = new HikariDataSource();
  private final Freshet freshet;
  private final LoadRecording loads;
  private final FreshCache<Integer, String> cache;

  ObservedFreshetReader(PeerSetup setup, String cacheName) {
    Path settings = PeerSetup.watchedSettings(setup.settings());
    SettingNode database = SettingsFile.open(settings).get("database");
    pool.setJdbcUrl(database.get("url").text());
    pool.setUsername(database.get("user").text());
    pool.setMaximumPoolSize(1);
    freshet = Freshet.connect(settings);
    loads = freshet.recordLoads();
    DataSource observed = freshet.observe(pool);
    cache =
        freshet
            .cache(cacheName, Integer.class, Codec.string())
            .loadWith(
                id -> {
                  readRows(observed, id);
                  return setup.loader().apply(id);
                });
  }

  @Override
  public String get(Integer id) {
    return cache.get(id).orElseThrow();
  }

  @Override
  public void evict(Integer id) {
    throw new UnsupportedOperationException("Only the hit benchmarks read this cache");
  }

  /**
   * Fails unless each load took row tags, since an entry without them would be cheaper to check.
   */
  @Override
  public void close() {
    freshet.close();
    pool.close();
    if (!loads.reports().stream()
        .allMatch(load -> load.isVouched() && !load.tablesByRow().isEmpty())) {
      throw new IllegalStateException("A load was unvouched, or depended on the whole table");
    }
  }

  private static void readRows(DataSource source, int id) throws SQLException {
    try (Connection connection = source.getConnection();
        PreparedStatement query =
            connection.prepareStatement("select name from item where id in (?, ?, ?, ?, ?)")) {
      for (int i = 0; i < ROWS; i++) {
        query.setInt(i + 1, ROWS * id + i);
      }
      query.execute();
    }
  }
}
