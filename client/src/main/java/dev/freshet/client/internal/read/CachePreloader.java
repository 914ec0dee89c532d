package dev.freshet.client.internal.read;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.client.FreshetException;
import dev.freshet.client.SettingsException;
import dev.freshet.client.internal.SettingsExceptionTranslator;
import dev.freshet.client.internal.WarmableCache;
import dev.freshet.client.internal.concurrent.Futures;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.MarkedRead;
import dev.freshet.client.internal.freshness.MarkedReader;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.load.EntryFiller;
import dev.freshet.client.internal.load.LoadClaim;
import dev.freshet.client.internal.load.ThreadPoolEntryLoader;
import dev.freshet.client.internal.state.ClientRedisResources;
import dev.freshet.client.internal.state.PerCacheComponents;
import dev.freshet.core.Exceptions;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.SettingNode;
import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link WarmableCache}: fills entries before readers ask for them. It takes the same
 * leases as readers do (rule 1), and its loads count towards the same {@code max-loads}. The warmer
 * calls it, and no method blocks. Loads run on the cache's loader threads.
 */
public final class CachePreloader<K> implements WarmableCache<K> {
  private final PerCacheComponents cache;
  private final ClientRedisResources backend;
  private final KeyEncoder<K> keys;
  private final EntryFiller filler;
  private final MarkedReader entries;
  private final ThreadPoolEntryLoader<K> loader;

  public CachePreloader(
      PerCacheComponents cache,
      ClientRedisResources backend,
      KeyEncoder<K> keys,
      ThreadPoolEntryLoader<K> loader) {
    this.cache = cache;
    this.backend = backend;
    this.keys = keys;
    this.filler = new EntryFiller(cache, backend);
    this.entries = new MarkedReader(backend.shards(), cache.marks());
    this.loader = loader;
  }

  @Override
  public CacheSettings settings() {
    return cache.settings();
  }

  @Override
  public <T> T readWarming(Function<SettingNode, T> reader) {
    return SettingsExceptionTranslator.translate(
        () -> reader.apply(backend.deployment().warming(cache.name())));
  }

  @Override
  public ShardRouter shards() {
    return backend.shards().unguarded();
  }

  @Override
  public boolean loadsMany() {
    return loader.loadsMany();
  }

  @Override
  public K keyOf(KeyShape shape, List<String> parts) {
    return keys.compose(shape, parts);
  }

  @Override
  public CompletableFuture<WarmOutcome> preload(List<K> given) {
    return new PreloadBatch().run(given);
  }

  private final class PreloadBatch {
    /**
     * The batch uses only marks requested after this tick. An earlier mark could date from before
     * the flush that the batch is to repair.
     */
    private final long startTick = cache.time().tick();

    private final AtomicReference<@Nullable Throwable> redisFailure = new AtomicReference<>();
    private final AtomicReference<@Nullable Throwable> cause = new AtomicReference<>();
    private final AtomicInteger failed = new AtomicInteger();
    private final AtomicInteger loaded = new AtomicInteger();
    private final AtomicLong loadMillis = new AtomicLong();

    CompletableFuture<WarmOutcome> run(List<K> given) {
      return Futures.all(given.stream().map(this::claimOrRecordFailure).toList())
          .thenApply(claims -> claims.stream().flatMap(Optional::stream).toList())
          .thenCompose(
              claims ->
                  Futures.all(
                      filler.load(loader, claims, redisFailure::set).stream()
                          .map(load -> load.handle(this::count))
                          .toList()))
          .thenCompose(all -> outcome(given.size()));
    }

    private CompletableFuture<Optional<LoadClaim<K>>> claimOrRecordFailure(K given) {
      return completedFuture(given)
          .thenApply(keys::guess)
          .thenCompose(this::claim)
          .exceptionally(
              failure -> {
                Throwable problem = Exceptions.unwrap(failure);
                if (problem instanceof IllegalArgumentException
                    || problem instanceof FreshetException) {
                  fail(problem);
                } else {
                  redisFailure.set(problem);
                }
                return Optional.empty();
              });
    }

    private CompletableFuture<Optional<LoadClaim<K>>> claim(EncodedKey<K> key) {
      return entries
          .readWithMarkAfter(startTick, key.location())
          .thenCompose(markedRead -> claim(key, markedRead));
    }

    private CompletableFuture<Optional<LoadClaim<K>>> claim(
        EncodedKey<K> key, MarkedRead markedRead) {
      if (markedRead.mark().coverage() == null) {
        return failedFuture(
            new RedisException(
                "the mark of " + markedRead.connection().shard() + " does not list the cache"));
      }
      EncodedKey<K> confirmed = keys.confirm(key, markedRead.mark());
      if (confirmed != key) {
        return claim(confirmed);
      }
      // Any age will do, because a pipeline that is behind is no reason to warm an entry again. An
      // entry with stamps may have been invalidated and still be there.
      ReadResult present =
          cache.freshness().evaluate(markedRead, key.shape(), FreshnessRequirement.OF_ANY_AGE);
      if (present != null
          && (present.entry().origin() == CacheEntry.ANY_ORIGIN
              || loader.origin().admits(present.entry().origin()))
          && present.entry().stamps().size() == 0
          && cache.freshness().hasHalfTtlLeft(present.entry())) {
        return completedFuture(Optional.empty());
      }
      Lease lease = Lease.on(markedRead.connection(), key.location());
      return lease
          .take(markedRead.stored())
          .thenApply(
              taken ->
                  taken
                      ? Optional.of(LoadClaim.replacing(lease, key, markedRead))
                      : Optional.empty());
    }

    private int count(ReadResult result, @Nullable Throwable failure) {
      if (failure != null) {
        return fail(Exceptions.unwrap(failure));
      }
      if (result.foreign()) {
        return fail(
            new SettingsException(
                "Cache '%s': the DataSource does not lead to the captured tables, so nothing is stored."
                    .formatted(cache.name())));
      }
      loadMillis.accumulateAndGet(result.entry().header().loadMillis(), Math::max);
      return loaded.incrementAndGet();
    }

    private int fail(Throwable problem) {
      cause.set(problem);
      return failed.incrementAndGet();
    }

    private CompletableFuture<WarmOutcome> outcome(int size) {
      Throwable failure = redisFailure.get();
      return failure != null
          ? failedFuture(failure)
          : completedFuture(
              new WarmOutcome(
                  loaded.get(),
                  size - loaded.get() - failed.get(),
                  failed.get(),
                  Duration.ofMillis(loadMillis.get()),
                  Optional.ofNullable(cause.get())));
    }
  }
}
