package dev.freshet.faults;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.CacheBuilder;
import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.FreshetException;
import dev.freshet.client.Read;
import dev.freshet.client.Source;
import dev.freshet.core.Time;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;

/** An application's reads, each of which goes into its history. */
final class Readers {
  static final String SUFFIX = ".reads";

  private final Map<Event.Cache, FreshCache<Integer, Loaders.Row>> caches =
      new EnumMap<>(Event.Cache.class);
  private final CacheAside aside;
  private final History history;
  private final Time time;

  Readers(Freshet client, Loaders loaders, CacheAside aside, History history, Time time) {
    this.aside = aside;
    this.history = history;
    this.time = time;
    for (Event.Cache name : Event.Cache.ofFreshet()) {
      CacheBuilder<Integer, Loaders.Row> cache =
          client.cache(name.word(), Integer.class, Codec.json(Loaders.Row.class));
      caches.put(
          name,
          name == Event.Cache.OWN
              ? cache.loadAllWith(loaders::own)
              : cache.loadFrom(loaders.pool()));
    }
  }

  void read(Event.Cache name, int key) {
    long start = System.nanoTime();
    try {
      Read<Loaders.Row> read = cache(name).read(key);
      history.add(
          new Event(
              Event.Kind.READ,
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

  void readAll(Event.Cache name, Set<Integer> keys) {
    long start = System.nanoTime();
    try {
      Map<Integer, Loaders.Row> rows = cache(name).getAll(keys);
      long end = System.nanoTime();
      keys.forEach(
          key ->
              history.add(
                  new Event(
                      Event.Kind.READ,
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

  /** Call it once a write to the key has returned. */
  void readFresh(Event.Cache name, int key) {
    long start = System.nanoTime();
    try {
      int version = version(key, cache(name).getFresh(key, Instant.ofEpochMilli(time.now())));
      history.add(
          new Event(
              Event.Kind.FRESH_READ, name, null, key, version, start, System.nanoTime(), start));
    } catch (FreshetException e) {
      fail(name, key, start, e);
    }
  }

  /**
   * Reads until it gets what is no copy, and what this client knows the pipeline to have passed.
   */
  void sweep(Event.Cache name, int key, long caughtUpTo) {
    Instant wanted = Instant.ofEpochMilli(time.now()).minusNanos(System.nanoTime() - caughtUpTo);
    while (true) {
      long start = System.nanoTime();
      try {
        Read<Loaders.Row> read = cache(name).read(key);
        if (read.source() != Source.COPY && read.asOf().isAfter(wanted)) {
          history.add(
              new Event(
                  Event.Kind.SWEEP_READ,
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
          new Event(
              Event.Kind.READ, Event.Cache.ASIDE, null, key, version, start, System.nanoTime(), 0));
    } catch (SQLException | CompletionException | CancellationException unavailable) {
      // Only its staleness is judged.
    }
  }

  private FreshCache<Integer, Loaders.Row> cache(Event.Cache name) {
    return requireNonNull(caches.get(name));
  }

  private void fail(Event.Cache name, int key, long start, FreshetException failure) {
    System.err.println(Instant.now() + " A read failed: " + failure.getMessage());
    history.add(new Event(Event.Kind.FAILED_READ, name, null, key, 0, start, System.nanoTime(), 0));
  }

  private static int version(int key, Optional<Loaders.Row> row) {
    return row.map(found -> found.id() == key ? found.version() : Event.FOREIGN)
        .orElse(Event.ABSENT);
  }
}
