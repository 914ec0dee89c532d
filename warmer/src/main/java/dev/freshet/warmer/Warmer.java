package dev.freshet.warmer;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.FreshCache;
import dev.freshet.client.SettingsException;
import dev.freshet.client.internal.CacheInternals;
import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheTuning;
import dev.freshet.warmer.internal.BloomFilterBuildJob;
import dev.freshet.warmer.internal.RefreshQueueWorker;
import dev.freshet.warmer.internal.WarmJob;
import dev.freshet.warmer.internal.job.JobRunner;
import dev.freshet.warmer.internal.job.TaskScheduler;
import dev.freshet.warmer.internal.keys.KeySource;
import dev.freshet.warmer.internal.keys.ListedKeySource;
import dev.freshet.warmer.internal.keys.WarmSettingsSection;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Keeps caches warm as their settings say: by their {@code warm} sections, {@code on-change:
 * refresh} and {@code bloom}. The server does so for {@code table} and {@code query} caches. An
 * application embeds a warmer for those that it loads itself.
 *
 * <pre>{@code
 * try (Warmer warmer = new Warmer().add(pages, dataSource).start()) {
 *   ...
 * }
 * }</pre>
 *
 * <p>Any number of processes may do the same: one runs a job at a time, and another resumes it if
 * that one dies. Close the warmer before its caches' client. It may be shared between threads, and
 * ignores the caches of a client that only loads.
 */
public final class Warmer implements AutoCloseable {
  private static final int MAX_CONCURRENT_RUNS = 4;

  // Each kind of work has its own threads, so that a long warming run delays no other kind.
  private final TaskScheduler runs = new TaskScheduler("warmer", MAX_CONCURRENT_RUNS);
  private final TaskScheduler filters = new TaskScheduler("filter", 2);

  private final TaskScheduler refreshes = new TaskScheduler("refresher", 2);

  // Both fields are guarded by this warmer's monitor. A cache has no job if its client only loads.
  private final IdentityHashMap<FreshCache<?, ?>, Optional<WarmJob<?>>> jobs =
      new IdentityHashMap<>();
  private boolean started;

  /** Creates a warmer without caches, which has no threads until it is started. */
  public Warmer() {}

  /**
   * Adds a cache whose keys come from {@code warm.top}, or that is only refreshed.
   *
   * @throws SettingsException if its {@code warm} section is wrong or needs a database, or if the
   *     cache is observed
   */
  public <K> Warmer add(FreshCache<K, ?> cache) {
    return add(cache, null, null);
  }

  /**
   * Adds a cache whose keys may also come from the database: by {@code warm.keys}, or else from the
   * first table that holds them.
   *
   * @param primary connections to the primary
   * @throws SettingsException if its {@code warm} section is wrong, or if the cache is observed
   */
  public <K> Warmer add(FreshCache<K, ?> cache, DataSource primary) {
    return add(cache, requireNonNull(primary), null);
  }

  /**
   * Adds a cache with the keys to warm, whatever its settings say of those. It is warmed even if it
   * has no {@code warm} section. This is the only way to warm an observed cache.
   *
   * @param keys iterated anew for each run, on a thread of the warmer's
   * @throws SettingsException if its {@code warm} section is wrong
   */
  public <K> Warmer add(FreshCache<K, ?> cache, Iterable<? extends K> keys) {
    return add(cache, null, new ListedKeySource<>(requireNonNull(keys)));
  }

  /** Begins to work in the background. A failure there is logged, and the work is tried again. */
  public synchronized Warmer start() {
    requireUnstarted();
    started = true;
    runs.start();
    filters.start();
    refreshes.start();
    return this;
  }

  /**
   * Warms a cache that has been added, now and on this thread, after any run that is under way. The
   * warmer need not have been started.
   *
   * @param listener hears of the progress after each batch
   * @throws WarmingException if the run cannot begin or go on; keys that fail to load are only
   *     counted
   */
  public WarmingProgress warm(FreshCache<?, ?> cache, Consumer<WarmingProgress> listener)
      throws InterruptedException {
    Optional<WarmJob<?>> job = jobOf(cache);
    return job.isEmpty()
        ? new WarmingProgress(0, 0, 0, 0)
        : job.get().runNow(requireNonNull(listener));
  }

  /** Stops the work in the background, which another warmer may then resume. */
  @Override
  public void close() {
    try (runs;
        filters) {
      refreshes.close();
    }
  }

  private synchronized <K> Warmer add(
      FreshCache<K, ?> cache, @Nullable DataSource primary, @Nullable KeySource<K> givenKeys) {
    requireUnstarted();
    if (!(cache instanceof CacheInternals<?>) || jobs.containsKey(cache)) {
      throw new IllegalArgumentException("Add each cache once, as a Freshet opened it");
    }
    Optional<WarmableCache<K>> warmable = CacheInternals.of(cache).warmable();
    jobs.put(cache, warmable.map(each -> register(each, primary, givenKeys)));
    return this;
  }

  private <K> WarmJob<K> register(
      WarmableCache<K> cache, @Nullable DataSource primary, @Nullable KeySource<K> givenKeys) {
    CacheSettings settings = cache.settings();
    if (settings.isObserved() && givenKeys == null) {
      throw new SettingsException(
          "Cache '"
              + settings.name()
              + "' is observed, so only the application knows its keys. Use add(cache, keys).");
    }
    WarmSettingsSection warmSection =
        cache.readWarming(section -> WarmSettingsSection.read(section, settings));
    KeySource<K> source = givenKeys != null ? givenKeys : KeySource.of(cache, warmSection, primary);
    WarmJob<K> job = new WarmJob<>(cache, warmSection, source);
    if (warmSection.declared() || givenKeys != null) {
      source.requireUsable();
      runs.add(new JobRunner(cache.shards(), job));
    }
    if (settings.bloom().isPresent() && primary != null) {
      filters.add(
          new JobRunner(
              cache.shards(),
              new BloomFilterBuildJob(settings, cache.shards(), primary, warmSection.rate())));
    }
    if (settings.tuning().onChange() == CacheTuning.ChangePolicy.REFRESH) {
      refreshes.add(new RefreshQueueWorker<>(cache, warmSection.rate()));
    }
    return job;
  }

  private synchronized Optional<WarmJob<?>> jobOf(FreshCache<?, ?> cache) {
    if (!jobs.containsKey(cache)) {
      throw new IllegalArgumentException("This cache has not been added to this warmer");
    }
    return requireNonNull(jobs.get(cache));
  }

  private void requireUnstarted() {
    if (started) {
      throw new IllegalStateException("This warmer has been started");
    }
  }
}
