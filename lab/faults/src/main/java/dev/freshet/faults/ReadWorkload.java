package dev.freshet.faults;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.CacheBuilder;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.FreshetException;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.core.TimeSource;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;

/** Makes an application's reads, and records each in the application's {@link HistoryFile}. */
final class ReadWorkload {
  static final String SUFFIX = ".reads";

  private final Map<HistoryEvent.Cache, FreshCache<Integer, RecordingLoaders.Row>> caches =
      new EnumMap<>(HistoryEvent.Cache.class);
  private final CacheAsideBaseline aside;
  private final HistoryFile history;
  private final TimeSource time;

  ReadWorkload(
      Freshet client,
      RecordingLoaders loaders,
      CacheAsideBaseline aside,
      HistoryFile history,
      TimeSource time) {
    this.aside = aside;
    this.history = history;
    this.time = time;
    for (HistoryEvent.Cache name : HistoryEvent.Cache.ofFreshet()) {
      CacheBuilder<Integer, RecordingLoaders.Row> cache =
          client.cache(name.cacheName(), Integer.class, Codec.json(RecordingLoaders.Row.class));
      caches.put(
          name,
          name == HistoryEvent.Cache.OWN
              ? cache.loadAllWith(loaders::loadOwnCache)
              : cache.loadFrom(loaders.pool()));
    }
  }

  void read(HistoryEvent.Cache name, int key) {
    long start = System.nanoTime();
    try {
      Read<RecordingLoaders.Row> read = cache(name).read(key);
      history.add(
          new HistoryEvent(
              HistoryEvent.Kind.READ,
              name,
              read.source(),
              key,
              version(key, read.value()),
              start,
              System.nanoTime(),
              0));
    } catch (FreshetException e) {
      fail(name, key, start, e);
    }
  }

  void readAll(HistoryEvent.Cache name, Set<Integer> keys) {
    long start = System.nanoTime();
    try {
      Map<Integer, RecordingLoaders.Row> rows = cache(name).getAll(keys);
      long end = System.nanoTime();
      keys.forEach(
          key ->
              history.add(
                  new HistoryEvent(
                      HistoryEvent.Kind.READ,
                      name,
                      null,
                      key,
                      version(key, Optional.ofNullable(rows.get(key))),
                      start,
                      end,
                      0)));
    } catch (FreshetException e) {
      fail(name, 0, start, e);
    }
  }

  /** Reads with {@code getFresh}. Call this only after a write to the key has returned. */
  void readFresh(HistoryEvent.Cache name, int key) {
    long start = System.nanoTime();
    try {
      int version = version(key, cache(name).getFresh(key, Instant.ofEpochMilli(time.now())));
      history.add(
          new HistoryEvent(
              HistoryEvent.Kind.FRESH_READ,
              name,
              null,
              key,
              version,
              start,
              System.nanoTime(),
              start));
    } catch (FreshetException e) {
      fail(name, key, start, e);
    }
  }

  /**
   * Reads a key until the value is not a hot-key copy and its as-of is later than {@code
   * caughtUpTo}, and records that read.
   */
  void sweep(HistoryEvent.Cache name, int key, long caughtUpTo) {
    Instant wanted = Instant.ofEpochMilli(time.now()).minusNanos(System.nanoTime() - caughtUpTo);
    while (true) {
      long start = System.nanoTime();
      try {
        Read<RecordingLoaders.Row> read = cache(name).read(key);
        if (read.source() != Source.COPY && read.asOf().isAfter(wanted)) {
          history.add(
              new HistoryEvent(
                  HistoryEvent.Kind.SWEEP_READ,
                  name,
                  read.source(),
                  key,
                  version(key, read.value()),
                  start,
                  System.nanoTime(),
                  caughtUpTo));
          return;
        }
      } catch (FreshetException e) {
        fail(name, key, start, e);
      }
      time.pause(Duration.ofMillis(10));
    }
  }

  void readAside(int key) {
    long start = System.nanoTime();
    try {
      int version = aside.version(key);
      history.add(
          new HistoryEvent(
              HistoryEvent.Kind.READ,
              HistoryEvent.Cache.ASIDE,
              null,
              key,
              version,
              start,
              System.nanoTime(),
              0));
    } catch (SQLException | CompletionException | CancellationException unavailable) {
      // Cache-aside is checked only for staleness, so its failures are not recorded.
    }
  }

  private FreshCache<Integer, RecordingLoaders.Row> cache(HistoryEvent.Cache name) {
    return requireNonNull(caches.get(name));
  }

  private void fail(HistoryEvent.Cache name, int key, long start, FreshetException failure) {
    System.err.println(Instant.now() + " A read failed: " + failure.getMessage());
    history.add(
        new HistoryEvent(
            HistoryEvent.Kind.FAILED_READ, name, null, key, 0, start, System.nanoTime(), 0));
  }

  private static int version(int key, Optional<RecordingLoaders.Row> row) {
    return row.map(found -> found.id() == key ? found.version() : HistoryEvent.FOREIGN)
        .orElse(HistoryEvent.ABSENT);
  }
}
