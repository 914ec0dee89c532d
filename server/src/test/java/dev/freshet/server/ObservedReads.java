package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.LoadRecording;
import dev.freshet.client.LoadReport;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;

/** Loaders that run SQL on an observed data source, and assertions on what they are served. */
final class ObservedReads {
  /** It has the same syntax on all three databases. */
  static final String CLINIC =
      """
      create table owners (id int primary key, name varchar(30), city varchar(30));
      create index owners_name on owners (name);
      create table pets (id int primary key, owner_id int, name varchar(30), foreign key (owner_id) references owners (id));
      insert into owners values (1, 'ann', 'oslo'), (2, 'bob', 'rome');
      insert into pets values (1, 1, 'rex'), (2, 2, 'tom');
      """;

  static final String OWNER = "select name from owners where id = ?";
  static final String PETS = "select name from pets where owner_id = ? order by id";

  private ObservedReads() {}

  /**
   * Opens a cache whose loader runs the queries in auto-commit, each with the key for every
   * parameter.
   */
  static <K> FreshCache<K, String> open(
      Freshet client, DataSource pool, String cache, Class<K> keyType, String... queries) {
    DataSource observed = client.observe(pool);
    return client
        .cache(cache, keyType, Codec.string())
        .loadWith(key -> run(observed, key, queries));
  }

  static FreshCache<Integer, String> open(
      DeploymentFixture deployment, String cache, String... queries) {
    return open(deployment.client(), deployment.pool(), cache, Integer.class, queries);
  }

  static String run(DataSource source, Object key, String... queries) throws SQLException {
    try (Connection connection = source.getConnection()) {
      return run(connection, key, queries);
    }
  }

  /** Returns all values of all rows, separated by spaces. */
  static String run(Connection connection, Object key, String... queries) throws SQLException {
    List<String> values = new ArrayList<>();
    for (String query : queries) {
      try (PreparedStatement statement = connection.prepareStatement(query)) {
        for (int i = 1; i <= query.chars().filter(c -> c == '?').count(); i++) {
          statement.setObject(i, key);
        }
        if (statement.execute()) {
          ResultSet rows = statement.getResultSet();
          while (rows.next()) {
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
              values.add(rows.getString(i));
            }
          }
        }
      }
    }
    return String.join(" ", values);
  }

  /** Reads a key that must be loaded, and returns what the load was seen to do. */
  static <K> LoadReport load(Freshet client, FreshCache<K, ?> cache, K key) {
    try (LoadRecording loads = client.recordLoads()) {
      assertThat(cache.read(key).source()).isEqualTo(Source.LOADER);
      return loads.last();
    }
  }

  /** Asserts that a key is a hit whose as-of has advanced with the marks. */
  static <K> void assertKeptFresh(FreshCache<K, ?> cache, K key) {
    Instant before = Instant.now();
    await()
        .until(
            () -> {
              Read<?> read = cache.read(key);
              assertThat(read.source()).as("the source of %s", key).isNotEqualTo(Source.LOADER);
              return read.asOf().isAfter(before);
            });
  }

  /** Commits, and waits until no client can be using a mark from before the commit. */
  static void change(DeploymentFixture deployment, String sql) {
    deployment.sql(sql);
    deployment.awaitCaughtUp();
  }
}
