package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.client.internal.Warmable;
import dev.freshet.core.Failures;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Setting;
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

/** Fills entries ahead of readers, by the same leases and under the same cap as they do. */
final class Preloader<K> implements Warmable<K> {
  private final CacheState cache;
  private final Backend backend;
  private final Keys<K> keys;
  private final Filler<K> filler;
  private final boolean loadsMany;

  Preloader(CacheState cache, Backend backend, Keys<K> keys, Loading<K> loading) {
    this.cache = cache;
    this.backend = backend;
    this.keys = keys;
    this.filler = new Filler<>(cache, backend, loading);
    this.loadsMany = loading.takesMany();
  }

  @Override
  public CacheSettings settings() {
    return cache.settings();
  }

  @Override
  public <T> T readWarming(Function<Setting, T> reader) {
    return SettingsErrors.checked(() -> reader.apply(backend.deployment().warming(cache.name())));
  }

  @Override
  public Shards shards() {
    return backend.shards().unguarded();
  }

  @Override
  public boolean loadsMany() {
    return loadsMany;
  }

  @Override
  public K keyOf(KeyShape shape, List<String> parts) {
    return keys.compose(shape, parts);
  }

  @Override
  public CompletableFuture<Outcome> preload(List<K> given) {
    return new Batch().run(given);
  }

  private final class Batch {
    /** An earlier mark could be from before the flush that this batch makes good. */
    private final long began = cache.time().tick();

    private final AtomicReference<@Nullable Throwable> redisFailure = new AtomicReference<>();
    private final AtomicReference<@Nullable Throwable> cause = new AtomicReference<>();
    private final AtomicInteger failed = new AtomicInteger();
    private final AtomicInteger loaded = new AtomicInteger();
    private final AtomicLong loadMillis = new AtomicLong();

    CompletableFuture<Outcome> run(List<K> given) {
      return Futures.all(given.stream().map(this::claimOrNote).toList())
          .thenApply(claims -> claims.stream().flatMap(Optional::stream).toList())
          .thenCompose(
              claims ->
                  Futures.all(
                      filler.load(claims, redisFailure::set).stream()
                          .map(load -> load.handle(this::count))
                          .toList()))
          .thenCompose(all -> outcome(given.size()));
    }

    private CompletableFuture<Optional<Claim<K>>> claimOrNote(K given) {
      return completedFuture(given)
          .thenApply(keys::guess)
          .thenCompose(this::claim)
          .exceptionally(
              failure -> {
                Throwable problem = Failures.unwrap(failure);
                if (problem instanceof IllegalArgumentException
                    || problem instanceof FreshetException) {
                  fail(problem);
                } else {
                  redisFailure.set(problem);
                }
                return Optional.empty();
              });
    }

    private CompletableFuture<Optional<Claim<K>>> claim(Key<K> key) {
      return backend
          .shards()
          .ask(
              key.redisKey(),
              link ->
                  Sighting.after(cache.marks().askedAfter(link, began), link, key.place(), null))
          .thenCompose(sighting -> claim(key, sighting));
    }

    private CompletableFuture<Optional<Claim<K>>> claim(Key<K> key, Sighting sighting) {
      if (sighting.mark().coverage() == null) {
        return failedFuture(
            new RedisException(
                "the mark of " + sighting.link().shard() + " does not list the cache"));
      }
      Key<K> confirmed = keys.confirm(key, sighting.mark());
      if (confirmed != key) {
        return claim(confirmed);
      }
      // The pipeline being behind is no reason to warm again.
      Answer present = cache.rules().judge(sighting, key.shape(), Need.OF_ANY_AGE);
      if (present != null
          && (present.entry().origin() == Entry.ANY_ORIGIN
              || filler.originOf(key).admits(present.entry().origin()))
          && cache.rules().hasHalfItsLifeLeft(present.entry())) {
        return completedFuture(Optional.empty());
      }
      Lease lease = Lease.on(sighting.link(), key.place());
      return lease
          .take(sighting.stored())
          .thenApply(
              taken ->
                  taken ? Optional.of(Claim.under(lease, key, sighting.mark())) : Optional.empty());
    }

    private int count(Answer answer, @Nullable Throwable failure) {
      if (failure != null) {
        return fail(Failures.unwrap(failure));
      }
      if (answer.foreign()) {
        return fail(
            new SettingsException(
                "Cache '%s': the DataSource does not lead to the captured tables, so nothing is stored."
                    .formatted(cache.name())));
      }
      loadMillis.accumulateAndGet(answer.entry().header().loadMillis(), Math::max);
      return loaded.incrementAndGet();
    }

    private int fail(Throwable problem) {
      cause.set(problem);
      return failed.incrementAndGet();
    }

    private CompletableFuture<Outcome> outcome(int size) {
      Throwable failure = redisFailure.get();
      return failure != null
          ? failedFuture(failure)
          : completedFuture(
              new Outcome(
                  loaded.get(),
                  size - loaded.get() - failed.get(),
                  failed.get(),
                  Duration.ofMillis(loadMillis.get()),
                  Optional.ofNullable(cause.get())));
    }
  }
}
