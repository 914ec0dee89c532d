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
import dev.freshet.spring.internal.call.LoadContext;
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
 * One cache under Spring's contract. A value goes in only on a {@link FillPermit}; any other put
 * evicts.
 */
public final class SpringCacheAdapter implements Cache {
  private static final Logger log = LoggerFactory.getLogger(SpringCacheAdapter.class);
  private static final String ASYNCHRONOUS =
      "a method that returns a future or a publisher is not cached";

  private final FreshCache<List<Object>, byte[]> cache;
  private final String name;
  private final CachedCallStack calls;
  private final FillRefusalCounter refusals;
  private final SpringKeyMapper arguments;
  private final CacheLookup lookup;

  /** Whether this object serves one annotation of one call, and not the whole application. */
  private final boolean forOneOperation;

  /** The key that this operation's asynchronous lookup has missed. */
  private volatile @Nullable Object missedAsynchronously;

  SpringCacheAdapter(
      FreshCache<List<Object>, byte[]> cache, LoadContext context, Supplier<CacheSetup> setup) {
    CacheSettings settings = CacheInternals.of(cache).settings();
    this.cache = cache;
    this.name = settings.name();
    this.calls = context.calls();
    this.refusals = new FillRefusalCounter(name);
    this.arguments = new SpringKeyMapper(settings);
    this.lookup = new CacheLookup(cache, settings, context, setup, refusals);
    this.forOneOperation = false;
  }

  private SpringCacheAdapter(SpringCacheAdapter shared) {
    this.cache = shared.cache;
    this.name = shared.name;
    this.calls = shared.calls;
    this.refusals = shared.refusals;
    this.arguments = shared.arguments;
    this.lookup = shared.lookup;
    this.forOneOperation = true;
  }

  /**
   * Spring puts an asynchronous method's value later and on any thread, and that put must not
   * evict. It resolves the caches anew for each annotation of each call, so an object of its own
   * tells that put from all others.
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
      return ask(key, intercepted);
    }
    try (CachedCall own = calls.enter(null)) {
      ValueWrapper hit = ask(key, own);
      own.giveUp(FillRefusal.UNTRACKED);
      return hit;
    }
  }

  @Override
  public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
    ValueWrapper hit = get(key);
    Object value = hit == null ? null : hit.get();
    if (value != null && type != null && !type.isInstance(value)) {
      throw new IllegalStateException("Cache '" + name + "' holds no " + type.getName());
    }
    return cast(value);
  }

  @Override
  public <T> @Nullable T get(Object key, Callable<T> method) {
    CachedCall intercepted = calls.intercepted();
    try (CachedCall call = calls.enter(intercepted == null ? null : intercepted.invocation())) {
      ValueWrapper hit = ask(key, call);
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
      List<Object> whole = arguments.ofEviction(key, calls.intercepted());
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
            // The write that called for this must not fail, and the bound holds without it.
            log.warn("{}", e.getMessage());
          }
        });
  }

  private void invalidate(Runnable invalidation) {
    CurrentTransaction.nowAndAfterCommit(invalidation);
    Optional.ofNullable(calls.intercepted()).ifPresent(call -> call.repeatIfEarly(invalidation));
  }

  private @Nullable ValueWrapper ask(Object key, CachedCall call) {
    // A second annotation with the same key would wait for the turn of the first.
    if (call.hasMissed(name, key)) {
      return null;
    }
    CacheLookup.LookupOutcome outcome = lookup.ask(() -> arguments.of(key, call), call);
    if (outcome.hit() == null) {
      call.missed(name, key, Optional.ofNullable(outcome.permit()));
    }
    return outcome.hit();
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Spring's contract is so.
  private static <T> @Nullable T cast(@Nullable Object value) {
    return (T) value;
  }
}
