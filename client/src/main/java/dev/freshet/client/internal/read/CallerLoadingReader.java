package dev.freshet.client.internal.read;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.freshet.client.Codec;
import dev.freshet.client.LoadFailedException;
import dev.freshet.client.Source;
import dev.freshet.client.internal.CallerLoadingCache;
import dev.freshet.client.internal.concurrent.LoadDeclinedException;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.load.CallerThreadEntryLoader;
import dev.freshet.client.internal.load.LoadEvidence;
import dev.freshet.client.internal.load.LoadedValues;
import dev.freshet.client.internal.near.NearCache;
import dev.freshet.client.internal.observe.ThreadSession;
import dev.freshet.client.internal.origin.DeclaredReaderOrigin.Presumption;
import dev.freshet.client.internal.origin.ReaderOrigin;
import dev.freshet.client.internal.state.PerCacheComponents;
import dev.freshet.core.Exceptions;
import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.core.watch.LoadFinding;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link CallerLoadingCache} on the ordinary read path, by giving each read a {@link
 * CallerThreadEntryLoader}. It runs on the reader's thread, and blocks it.
 *
 * @param <K> the type of the application's keys
 */
public final class CallerLoadingReader<K> implements CallerLoadingCache<K> {
  /** How many loads a read waits for, if their readers keep passing their permits on. */
  private static final int MAX_ATTEMPTS = 4;

  /** A group that is forgotten is probed again before its next hit. */
  private static final int MAX_GROUPS = 10_000;

  private final PerCacheComponents cache;
  private final KeyEncoder<K> keys;
  private final CacheReader<K> reader;
  private final Runnable requireReadable;
  private final ResultDecoder<byte[]> decoder;

  /** Each tenant's connections may lead to another place, so each group is judged apart. */
  private final Cache<ReaderGroup, ReaderOrigin> origins =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_GROUPS).build();

  private record ReaderGroup(List<String> scope, List<String> connectionSettings) {}

  public CallerLoadingReader(
      PerCacheComponents cache,
      KeyEncoder<K> keys,
      CacheReader<K> reader,
      Runnable requireReadable) {
    this.cache = cache;
    this.keys = keys;
    this.reader = reader;
    this.requireReadable = requireReadable;
    this.decoder = new ResultDecoder<>(cache, Codec.bytes());
  }

  @Override
  public ReadOutcome read(
      K given,
      List<String> scope,
      List<String> connectionSettings,
      Supplier<Set<ConnectionOrigin>> originProbe) {
    requireReadable.run();
    EncodedKey<K> key = keys.guess(given, scope);
    ReaderOrigin origin =
        origins.get(
            new ReaderGroup(scope, connectionSettings),
            same ->
                cache.newReaderOrigin(
                    connectionSettings.isEmpty() ? Presumption.POOLED : Presumption.SWITCHABLE));
    long floor = ThreadSession.floorFor(cache.freshness());
    NearCache near = cache.servingNear();
    CachedValue value =
        near == null
            ? null
            : near.find(
                keys.nearNameOf(key), decoder.codec(), origin, floor, CallerLoadingReader::cached);
    FreshnessRequirement requirement = cache.freshness().withinBound().atLeast(floor);
    for (int attempt = 0; value == null && attempt < MAX_ATTEMPTS; attempt++) {
      CallerThreadEntryLoader<K> loader = new CallerThreadEntryLoader<>(cache, origin, originProbe);
      CompletableFuture<ReadResult> result =
          reader.read(key, new ReadRequest<>(requirement, loader));
      if (loader.awaitLoadOrEnd(result)) {
        return new GrantedPermit(loader, result, requirement);
      }
      try {
        value = decoder.decode(result.join(), requirement, CallerLoadingReader::cached);
        // There is another attempt only if the entry could not be decoded, and that attempt must
        // load.
        requirement = cache.freshness().ownLoad();
      } catch (CompletionException e) {
        throwUnlessLoadFailed(e);
        if (!(Exceptions.root(e) instanceof LoadDeclinedException declined
            && declined.isUntried())) {
          break;
        }
        requirement = cache.freshness().withinBound().atLeast(floor);
      }
    }
    return value != null ? value : new NoSharedValue();
  }

  @SuppressWarnings("UnusedVariable") // It has the signature of a HitMapper.
  private static CachedValue cached(
      Optional<byte[]> value, long asOf, Source source, boolean stale) {
    return new CachedValue(value);
  }

  /** A failed load is another reader's problem, since this reader can still load for itself. */
  private static void throwUnlessLoadFailed(CompletionException failure) {
    if (!(failure.getCause() instanceof LoadFailedException)) {
      throw failure.getCause() instanceof RuntimeException unchecked ? unchecked : failure;
    }
  }

  private final class GrantedPermit implements LoadPermit {
    private final CallerThreadEntryLoader<K> loader;
    private final CompletableFuture<ReadResult> result;
    private final FreshnessRequirement requirement;

    GrantedPermit(
        CallerThreadEntryLoader<K> loader,
        CompletableFuture<ReadResult> result,
        FreshnessRequirement requirement) {
      this.loader = loader;
      this.result = result;
      this.requirement = requirement;
    }

    @Override
    public void fill(
        byte @Nullable [] value, Set<ConnectionOrigin> origins, Optional<LoadFinding> unvouched) {
      countWhenDone();
      LoadEvidence evidence = loader.endObservation();
      loader.complete(
          new LoadedValues(
              Collections.singletonList(value),
              origins,
              unvouched.map(evidence::with).orElse(evidence)));
    }

    @Override
    public void observe(Class<?> owner) {
      loader.observe(owner);
    }

    @Override
    public boolean hasSwitchedSession() {
      return loader.hasSwitchedSession();
    }

    @Override
    public void abandon(Set<ConnectionOrigin> origins) {
      countWhenDone();
      loader.abandon(origins);
    }

    @Override
    public Optional<CachedValue> giveBack() {
      loader.giveBack();
      try {
        return Optional.ofNullable(
            decoder.decode(loader.await(result), requirement, CallerLoadingReader::cached));
      } catch (CompletionException e) {
        throwUnlessLoadFailed(e);
        return Optional.empty();
      }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A read that fails is not counted.
    private void countWhenDone() {
      result.thenAccept(done -> decoder.count(done, requirement));
    }
  }
}
