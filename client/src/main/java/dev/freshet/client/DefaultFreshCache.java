package dev.freshet.client;

import dev.freshet.client.internal.concurrent.LoadExecutor;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.near.NearCache;
import dev.freshet.client.internal.origin.ReaderOrigins;
import dev.freshet.client.internal.read.CacheReader;
import dev.freshet.client.internal.state.CacheState;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.client.internal.AuditableCache;
import dev.freshet.client.internal.CacheReadWatch;
import dev.freshet.client.internal.WarmableCache;
import dev.freshet.core.Exceptions;
import dev.freshet.core.settings.CacheSettings;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Serves near hits, and decodes the {@link CacheReader} to all other reads: on the reader's own thread
 * if it waits, and otherwise on a worker. No codec, loader or stage of the caller runs on a network
 * thread.
 */
final class DefaultFreshCache<K, V>
    implements FreshCache<K, V>, WarmableCache.WarmableHolder<K>, AuditableCache.AuditableHolder<K> {
  private static final int MOST_KEYS_PER_READ = 10_000;

  private final Freshet client;
  private final CacheState cache;
  private final KeyEncoder<K> keys;
  private final CacheReader<K> answers;
  private final Codec<V> codec;
  private final ReaderOrigins origins;
  private final @Nullable WarmableCache<K> preloader;
  private final @Nullable AuditableCache<K> examiner;

  DefaultFreshCache(
      Freshet client,
      CacheState cache,
      KeyEncoder<K> keys,
      CacheReader<K> answers,
      Codec<V> codec,
      ReaderOrigins origins,
      @Nullable WarmableCache<K> preloader,
      @Nullable AuditableCache<K> examiner) {
    this.preloader = preloader;
    this.examiner = examiner;
    this.client = client;
    this.cache = cache;
    this.keys = keys;
    this.answers = answers;
    this.codec = codec;
    this.origins = origins;
  }

  @Override
  @SuppressWarnings({"NullableOptional", "OptionalAssignedToNull"}) // Empty means no such row.
  public Optional<V> get(K key) {
    requireUsable();
    Optional<V> near = near(key, (value, asOf, source, stale) -> value);
    return near != null ? near : read(key, cache.freshness().withinBound()).value();
  }

  @Override
  public Read<V> read(K key) {
    requireUsable();
    Read<V> near = near(key, Read::new);
    return near != null ? near : read(key, cache.freshness().withinBound());
  }

  @Override
  public Optional<V> getFresh(K key, Instant committedAt) {
    requireUsable();
    return read(requireNonNull(key, "key"), cache.freshness().after(committedAt)).value();
  }

  @Override
  public CompletableFuture<Optional<V>> getAsync(K key) {
    try {
      requireUsable();
      Read<V> near = near(key, Read::new);
      return near != null
          ? completedFuture(near.value())
          : readAsync(key, cache.freshness().withinBound());
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  @Override
  public Map<K, V> getAll(Collection<? extends K> wanted) {
    requireUsable();
    if (wanted.size() > MOST_KEYS_PER_READ) {
      throw new IllegalArgumentException(
          "getAll was given %d keys, and the limit is %d"
              .formatted(wanted.size(), MOST_KEYS_PER_READ));
    }
    Set<K> distinct = new LinkedHashSet<>(wanted);
    Map<K, Read<V>> reads = new HashMap<>();
    distinct.forEach(key -> reads.computeIfAbsent(key, same -> near(key, Read::new)));
    readRest(distinct, reads, cache.freshness().withinBound());
    readRest(distinct, reads, cache.freshness().ownLoad());
    Map<K, V> values = new LinkedHashMap<>();
    for (K key : distinct) {
      requireNonNull(reads.get(key)).value().ifPresent(value -> values.put(key, value));
    }
    return values;
  }

  @Override
  public void invalidate(K key) {
    client.requireOpen();
    waitFor(answers.invalidate(requireNonNull(key, "key")));
  }

  @Override
  public void invalidateAll() {
    client.requireOpen();
    waitFor(answers.invalidateAll());
  }

  @Override
  public <E extends Exception> void write(K key, Write<E> write) throws E {
    write(
        key,
        () -> {
          write.run();
          return true;
        });
  }

  @Override
  public <R extends @Nullable Object, E extends Exception> R write(
      K key, WriteWithResult<R, E> write) throws E {
    client.requireOpen();
    EncodedKey<K> unused = keys.guessWhole(requireNonNull(key, "key"));
    try {
      return write.run();
    } finally {
      // A commit that failed may have happened all the same.
      answers.written(key).join();
    }
  }

  @Override
  public CacheSettings settings() {
    return cache.settings();
  }

  @Override
  public Optional<WarmableCache<K>> warmable() {
    return Optional.ofNullable(preloader);
  }

  @Override
  public Optional<AuditableCache<K>> auditable() {
    return Optional.ofNullable(examiner);
  }

  private <R> @Nullable R near(K key, NearCache.HitMapper<V, R> result) {
    requireNonNull(key, "key");
    NearCache near = cache.near();
    return near == null || !cache.position().mode().servesCached()
        ? null
        : near.find(keys.nearName(key), codec, origins.of(key), result);
  }

  private Read<V> read(K key, FreshnessRequirement requirement) {
    Read<V> read = decode(waitFor(answers.read(key, requirement)), requirement);
    return read != null ? read : read(key, cache.freshness().ownLoad());
  }

  /** Even a failure goes by way of a worker, because the caller's next stage runs where it ends. */
  private CompletableFuture<Optional<V>> readAsync(K key, FreshnessRequirement requirement) {
    CompletableFuture<ReadResult> answer = answers.read(key, requirement);
    return answer
        .handleAsync((result, failure) -> decode(answer.join(), requirement), client.workers())
        .thenCompose(
            read ->
                read != null
                    ? completedFuture(read.value())
                    : readAsync(key, cache.freshness().ownLoad()));
  }

  /** Reads the keys that have no read yet, and leaves out those that the codec cannot decode. */
  private void readRest(Set<K> all, Map<K, Read<V>> reads, FreshnessRequirement requirement) {
    List<K> rest = all.stream().filter(key -> !reads.containsKey(key)).toList();
    if (!rest.isEmpty()) {
      Iterator<ReadResult> got = waitFor(answers.readAll(rest, requirement)).iterator();
      rest.forEach(key -> reads.compute(key, (same, none) -> decode(got.next(), requirement)));
    }
  }

  /** Returns null if the codec cannot decode what Redis held, which must then be loaded again. */
  private @Nullable Read<V> decode(ReadResult answer, FreshnessRequirement requirement) {
    Optional<V> value;
    try {
      byte[] encoded = answer.entry().isAbsent() ? null : answer.entry().value();
      value = encoded == null ? Optional.empty() : Optional.ofNullable(codec.decode(encoded));
      if (answer.reservation() != null) {
        answer
            .reservation()
            .fill(answer.entry(), codec, value, encoded == null ? 0 : encoded.length);
      }
    } catch (IOException | RuntimeException e) {
      if (answer.source() == Source.LOADER) {
        throw new LoadFailedException(cache.name(), "the codec cannot decode what was loaded", e);
      }
      return null;
    }
    boolean stale = !requirement.isMetBy(answer);
    cache.stats().served(answer.source(), answer.asOf(), stale, cache.time().now());
    return new Read<>(value, answer.asOf(), answer.source(), stale);
  }

  private void requireUsable() {
    client.requireOpen();
    CacheReadWatch.noteRead();
    if (LoadExecutor.isLoaderThread()) {
      throw new IllegalStateException(
          "A loader read cache '"
              + cache.name()
              + "'. Loaders must read the database, or a stale value could be stored as fresh.");
    }
  }

  private <T> T waitFor(CompletableFuture<T> result) {
    try {
      return cache.time().awaited(result).get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LoadFailedException(cache.name(), "interrupted while waiting", e);
    } catch (ExecutionException e) {
      Throwable failure = Exceptions.unwrap(e);
      if (failure instanceof RuntimeException unchecked) {
        throw unchecked;
      }
      throw new LoadFailedException(cache.name(), "the read failed", failure);
    }
  }
}
