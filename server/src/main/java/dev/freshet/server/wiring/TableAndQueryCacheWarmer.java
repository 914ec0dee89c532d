package dev.freshet.server.wiring;

import dev.freshet.warmer.Warmer;
import dev.freshet.warmer.WarmingProgress;
import java.util.function.Consumer;

/** A warmer for the caches that the server can load. */
public final class TableAndQueryCacheWarmer implements AutoCloseable {
  private final LoadableCaches caches;
  private final Warmer warmer = new Warmer();

  /** Reads every {@code warm} section, and throws if one is invalid. */
  public TableAndQueryCacheWarmer(ServerSettings settings) {
    this.caches = new LoadableCaches(settings);
    try {
      caches.all().values().forEach(cache -> warmer.add(cache, caches.pool()));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  void start() {
    warmer.start();
  }

  public WarmingProgress warm(String cache, Consumer<WarmingProgress> listener)
      throws InterruptedException {
    return warmer.warm(
        caches.get(cache, "Embed a Warmer there, and give it the keys if the cache is observed."),
        listener);
  }

  @Override
  public void close() {
    try (caches) {
      warmer.close();
    }
  }
}
