package dev.freshet.spring.internal.cache;

import static java.util.Objects.requireNonNullElse;

import dev.freshet.client.FreshCache;
import dev.freshet.client.FreshetException;
import dev.freshet.client.internal.CacheInternals;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.FillRefusalCounter;
import dev.freshet.spring.internal.call.CachedCall;
import dev.freshet.spring.internal.call.CachedCallStack;
import dev.freshet.spring.internal.call.FillPermit;
import dev.freshet.spring.internal.call.SharedCacheServices;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cache.Cache;

/**
 * Adapts one Freshet cache to Spring's {@link Cache}. Spring's cache interceptor, or the
 * application, calls it on the caller's thread. A value is stored only through a {@link
 * FillPermit}, which holds the lease (rule 1). A put that does not follow a miss evicts the key
 * instead.
 */
public final class SpringCacheAdapter implements Cache {
  private static final Logger log = LoggerFactory.getLogger(SpringCacheAdapter.class);
  private static final String ASYNCHRONOUS =
      "a method that returns a future or a publisher is not cached";

  private final FreshCache<List<Object>, byte[]> cache;
  private final String name;
  private final CachedCallStack calls;
  private final FillRefusalCounter refusals;
  private final SpringKeyMapper keyMapper;
  private final CacheLookup lookup;

  /** Whether this object serves one annotation of one call, and not the whole application. */
  private final boolean forOneOperation;

  /** The key that this operation's asynchronous lookup has missed. */
  private volatile @Nullable Object missedAsynchronously;

  SpringCacheAdapter(
      String name,
      FreshCache<List<Object>, byte[]> cache,
      SharedCacheServices context,
      Supplier<CacheCodecAndScope> setup) {
    CacheSettings settings = CacheInternals.of(cache).settings();
    this.cache = cache;
    this.name = name;
    this.calls = context.calls();
    this.refusals = new FillRefusalCounter(settings.name());
    this.keyMapper = new SpringKeyMapper(settings);
    this.lookup = new CacheLookup(cache, settings, context, setup, refusals);
    this.forOneOperation = false;
  }

  private SpringCacheAdapter(SpringCacheAdapter shared) {
    this.cache = shared.cache;
    this.name = shared.name;
    this.calls = shared.calls;
    this.refusals = shared.refusals;
    this.keyMapper = shared.keyMapper;
    this.lookup = shared.lookup;
    this.forOneOperation = true;
  }

  /**
   * Returns the adapter to give to the current caller. Spring puts an asynchronous method's value
   * later, on any thread, and that put must not evict. Spring resolves the caches again for each
   * annotation of each call, so giving each its own adapter lets that put be told from all others.
   */
  SpringCacheAdapter forCaller() {
    return calls.intercepted() == null ? this : new SpringCacheAdapter(this);
  }

  public FillRefusalCounter refusals() {
    return refusals;
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public Object getNativeCache() {
    return cache;
  }

  @Override
  public @Nullable ValueWrapper get(Object key) {
    CachedCall intercepted = calls.intercepted();
    if (intercepted != null) {
      return lookUp(key, intercepted);
    }
    try (CachedCall own = calls.enter(null)) {
      ValueWrapper hit = lookUp(key, own);
      own.refuseFills(FillRefusal.UNTRACKED);
      return hit;
    }
  }

  @Override
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    ValueWrapper hit = get(key);
    Object value = hit == null ? null : hit.get();
    if (value != null && type != null && !type.isInstance(value)) {
      throw new IllegalStateException(
          "The value in cache '" + name + "' is not a " + type.getName());
    }
    return cast(value);
  }

  @Override
  public <T> @Nullable T get(Object key, Callable<T> method) {
    CachedCall intercepted = calls.intercepted();
    try (CachedCall call = calls.enter(intercepted == null ? null : intercepted.invocation())) {
      ValueWrapper hit = lookUp(key, call);
      if (hit != null) {
        return cast(hit.get());
      }
      Object value;
      try {
        value = call.run(method::call);
      } catch (Exception e) {
        throw new ValueRetrievalException(key, method, e);
      }
      call.put(name, key, value);
      return cast(value);
    }
  }

  @Override
  public @Nullable CompletableFuture<?> retrieve(Object key) {
    refusals.count(FillRefusal.UNTRACKED, ASYNCHRONOUS);
    if (forOneOperation) {
      missedAsynchronously = key;
    }
    Optional.ofNullable(calls.intercepted())
        .ifPresent(call -> call.missed(name, key, Optional.empty()));
    return null;
  }

  @Override
  public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> method) {
    refusals.count(FillRefusal.UNTRACKED, ASYNCHRONOUS);
    return method.get();
  }

  @Override
  public void put(Object key, @Nullable Object value) {
    CachedCall call = calls.intercepted();
    if (!key.equals(missedAsynchronously) && (call == null || !call.put(name, key, value))) {
      evict(key);
    }
  }

  @Override
  public void evict(Object key) {
    try {
      List<Object> whole = keyMapper.ofEviction(key, calls.intercepted());
      invalidate(() -> cache.write(whole, () -> {}));
    } catch (IllegalArgumentException e) {
      refusals.count(
          FillRefusal.KEY,
          "the key that "
              + requireNonNullElse(calls.intercepted(), "a call")
              + " evicts does not fit: "
              + e.getMessage());
    }
  }

  @Override
  public void clear() {
    invalidate(
        () -> {
          try {
            cache.invalidateAll();
          } catch (FreshetException e) {
            // The write that caused the eviction must not fail, and the bound holds without the
            // eviction.
            log.warn("{}", e.getMessage());
          }
        });
  }

  private void invalidate(Runnable invalidation) {
    CurrentTransaction.nowAndAfterCommit(invalidation);
    Optional.ofNullable(calls.intercepted()).ifPresent(call -> call.repeatIfEarly(invalidation));
  }

  private @Nullable ValueWrapper lookUp(Object key, CachedCall call) {
    // A second annotation with the same key would wait for the first annotation's fill permit.
    if (call.hasMissed(name, key)) {
      return null;
    }
    CacheLookup.LookupOutcome outcome = lookup.lookUp(() -> keyMapper.of(key, call), call);
    if (outcome.hit() == null) {
      call.missed(name, key, Optional.ofNullable(outcome.permit()));
    }
    return outcome.hit();
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Spring's contract needs it.
  private static <T> @Nullable T cast(@Nullable Object value) {
    return (T) value;
  }
}
