package dev.freshet.server;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Preconditions;
import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import dev.freshet.warmer.Warmer;
import dev.freshet.warmer.WarmingProgress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The server's own client, with a warmer for its {@code table} and {@code query} caches. */
final class ServerWarmer implements AutoCloseable {
  /** For the runs, filters and refreshes that a warmer has going at once. */
  private static final int MOST_CONNECTIONS = 8;

  /** Null if the settings have only {@code evict} rules. */
  private final @Nullable Freshet freshet;

  private final HikariDataSource pool = new HikariDataSource();
  private final Warmer warmer = new Warmer();
  private final Map<String, FreshCache<List<String>, String>> caches = new HashMap<>();

  /** Reads every {@code warm} section, and connects to nothing. */
  ServerWarmer(Setup setup) {
    pool.setDataSource(setup.connector().dataSource());
    pool.setPoolName("freshet-warmer");
    pool.setMaximumPoolSize(MOST_CONNECTIONS);
    pool.setMinimumIdle(0);
    pool.setConnectionTimeout(Duration.ofSeconds(5).toMillis());
    this.freshet = setup.deployment().caches().isEmpty() ? null : Freshet.connect(setup.file());
    try {
      setup.deployment().caches().values().forEach(this::add);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  void start() {
    warmer.start();
  }

  WarmingProgress warm(String cache, Consumer<WarmingProgress> listener)
      throws InterruptedException {
    FreshCache<List<String>, String> opened = caches.get(cache);
    Preconditions.checkArgument(
        opened != null, "Only the application can load cache '%s'. Embed a Warmer there.", cache);
    return warmer.warm(opened, listener);
  }

  @Override
  public void close() {
    try (pool;
        freshet) {
      warmer.close();
    }
  }

  private void add(CacheSettings cache) {
    if (!(cache.origin() instanceof Origin.Application)) {
      FreshCache<List<String>, String> opened =
          KeyCommand.asText(requireNonNull(freshet), cache.name()).loadFrom(pool);
      warmer.add(opened, pool);
      caches.put(cache.name(), opened);
    }
  }
}
