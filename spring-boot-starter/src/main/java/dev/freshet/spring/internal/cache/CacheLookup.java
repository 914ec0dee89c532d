package dev.freshet.spring.internal.cache;

import static java.util.stream.Collectors.toSet;

import dev.freshet.client.FreshCache;
import dev.freshet.client.internal.CacheInternals;
import dev.freshet.client.internal.CallerLoadingCache.CachedValue;
import dev.freshet.client.internal.CallerLoadingCache.LoadPermit;
import dev.freshet.client.internal.CallerLoadingCache.ReadOutcome;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.FillRefusalCounter;
import dev.freshet.spring.internal.call.CachedCall;
import dev.freshet.spring.internal.call.EntryIdentity;
import dev.freshet.spring.internal.call.FillPermit;
import dev.freshet.spring.internal.call.SharedCacheServices;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
import dev.freshet.spring.internal.jdbc.OriginQueryRunner;
import io.micrometer.observation.Observation;
import java.io.IOException;
import java.lang.reflect.Parameter;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;
import org.springframework.core.ResolvableType;

/**
 * Reads one key for an annotated call, on the calling thread. The call gets a hit, or a {@link
 * FillPermit} for storing its method's result, or neither, and then runs without the cache.
 */
final class CacheLookup {
  private final FreshCache<List<Object>, byte[]> cache;
  private final CacheSettings settings;
  private final SharedCacheServices context;
  private final Supplier<CacheCodecAndScope> setup;
  private final FillRefusalCounter refusals;
  private final OriginQueryRunner origins;

  /** A hit, or a permit, or neither; never both. */
  record LookupOutcome(Cache.@Nullable ValueWrapper hit, @Nullable FillPermit permit) {
    static final LookupOutcome NEITHER = new LookupOutcome(null, null);
  }

  CacheLookup(
      FreshCache<List<Object>, byte[]> cache,
      CacheSettings settings,
      SharedCacheServices context,
      Supplier<CacheCodecAndScope> setup,
      FillRefusalCounter refusals) {
    this.cache = cache;
    this.settings = settings;
    this.context = context;
    this.setup = setup;
    this.refusals = refusals;
    this.origins = new OriginQueryRunner(settings);
  }

  LookupOutcome lookUp(Supplier<List<Object>> key, CachedCall call) {
    if (call.isWithinLoad() || call.isWithinLookup()) {
      refusals.count(FillRefusal.NESTED);
      return LookupOutcome.NEITHER;
    }
    if (context.traces().isNoop()) {
      return call.lookUp(() -> readUnlessRefused(key, call));
    }
    Observation read =
        Observation.createNotStarted("freshet.read", context.traces())
            .lowCardinalityKeyValue("cache", settings.name())
            .lowCardinalityKeyValue("result", "failure")
            .start();
    // No exception is recorded, because its message may quote the key.
    try (Observation.Scope scope = read.openScope()) {
      LookupOutcome outcome = call.lookUp(() -> readUnlessRefused(key, call));
      read.lowCardinalityKeyValue(
          "result", outcome.hit() != null ? "hit" : outcome.permit() != null ? "miss" : "bypass");
      return outcome;
    } finally {
      read.stop();
    }
  }

  private LookupOutcome readUnlessRefused(Supplier<List<Object>> key, CachedCall call) {
    Optional<FillRefusal> bypass = hitRefusal();
    if (bypass.isPresent()) {
      refusals.count(bypass.get());
      return LookupOutcome.NEITHER;
    }
    try {
      return read(key.get(), setup.get().scope(), call);
    } catch (IllegalArgumentException e) {
      refusals.count(FillRefusal.KEY, "the key of " + call + " does not fit: " + e.getMessage());
      return LookupOutcome.NEITHER;
    }
  }

  private Optional<FillRefusal> hitRefusal() {
    // A hit cannot show whether the method would have filtered or switched for this caller, and
    // another caller may have stored a value without doing so.
    if (refusals.hasCounted(FillRefusal.SWITCHED)) {
      return Optional.of(FillRefusal.SWITCHED);
    }
    return refusals.hasCounted(FillRefusal.FILTER)
        ? Optional.of(FillRefusal.FILTER)
        : CurrentTransaction.hitRefusal();
  }

  private LookupOutcome read(List<Object> key, CacheCodecAndScope.Scope scope, CachedCall call) {
    List<String> connectionSettings;
    try {
      connectionSettings = context.connectionSettings().current();
    } catch (SQLException | RuntimeException leftToTheMethod) {
      refusals.count(FillRefusal.UNKNOWN_TRANSACTION);
      return LookupOutcome.NEITHER;
    }
    ReadOutcome outcome =
        CacheInternals.of(cache)
            .callerLoading()
            .read(key, scope.labels(), connectionSettings, this::probe);
    if (outcome instanceof CachedValue value) {
      return decode(key, call, value.value());
    }
    if (outcome instanceof LoadPermit permit) {
      return loadOrGiveBack(
          permit,
          new EntryIdentity(
              namesOf(key, call),
              key,
              scope.filters(),
              !scope.labels().isEmpty() || !settings.vary().isEmpty()),
          call);
    }
    refusals.count(FillRefusal.UNSHARED);
    return LookupOutcome.NEITHER;
  }

  /** An observed cache names no parts, so the method's parameters do, if they are the key. */
  private List<String> namesOf(List<Object> key, CachedCall call) {
    MethodInvocation method = call.invocation();
    return settings.isObserved()
            && method != null
            && key.equals(Arrays.asList(method.getArguments()))
        ? Stream.of(method.getMethod().getParameters()).map(Parameter::getName).toList()
        : settings.arguments();
  }

  /** Keeps the permit if this caller's result could be stored, and otherwise gives it back. */
  private LookupOutcome loadOrGiveBack(LoadPermit permit, EntryIdentity identity, CachedCall call) {
    List<Object> key = identity.values();
    Optional<FillRefusal> refusal;
    try {
      Optional<MethodArgumentInspector> arguments =
          Optional.ofNullable(call.invocation())
              .map(invocation -> new MethodArgumentInspector(invocation.getArguments()));
      refusal =
          arguments
              .filter(given -> given.containsEntity(settings))
              .map(given -> FillRefusal.ENTITY_ARGUMENT)
              .or(() -> CurrentTransaction.loadRefusal(settings, key, context.views()))
              .or(context.routes()::loadRefusal);
      if (refusal.isEmpty()) {
        Optional<LoadFinding> unvouched =
            settings.isObserved()
                ? context.dataSources().unobservedSource()
                : arguments
                    .filter(given -> !given.containsKey(settings, key))
                    .map(given -> LoadFinding.of(FindingKind.COMPUTED_KEY));
        return new LookupOutcome(
            null,
            new FillPermit(
                permit,
                identity,
                unvouched,
                value ->
                    setup.get().codec().encode(value, context.returnTypes().of(call.invocation())),
                refusals,
                context,
                origins));
      }
    } catch (RuntimeException | Error e) {
      permit.abandon(Set.of());
      throw e;
    }
    Optional<CachedValue> beforeRefresh = permit.giveBack();
    if (beforeRefresh.isPresent()) {
      return decode(key, call, beforeRefresh.get().value());
    }
    refusals.count(refusal.get());
    return LookupOutcome.NEITHER;
  }

  /**
   * Returns the origins of the connections that this thread holds, or else of those that it would
   * be given (rule 9).
   */
  private Set<ConnectionOrigin> probe() {
    try {
      List<ConnectionOrigin> held = CurrentTransaction.origins(origins);
      if (held.isEmpty()) {
        return context.dataSources().probe(origins);
      }
      boolean replica = CurrentTransaction.fillRefusal().equals(Optional.of(FillRefusal.REPLICA));
      return held.stream()
          .map(each -> replica && !each.seesPrivateRows() ? each.onReplica() : each)
          .collect(toSet());
    } catch (SQLException | RuntimeException leftToTheMethod) {
      return Set.of();
    }
  }

  private LookupOutcome decode(List<Object> key, CachedCall call, Optional<byte[]> stored) {
    try {
      ResolvableType declared = context.returnTypes().of(call.invocation());
      Object value =
          stored.isEmpty()
              ? null
              : declared.toClass().cast(setup.get().codec().decode(stored.get(), declared));

      refusals.noteUse();
      return new LookupOutcome(new SimpleValueWrapper(value), null);
    } catch (IOException | RuntimeException e) {
      // Only a method can replace the entry, and a direct reader may merely not know its type.
      if (call.invocation() != null) {
        cache.write(key, () -> {});
      }
      refusals.count(
          FillRefusal.CODEC,
          "reading a value failed with "
              + e.getClass().getName()
              + ". That is expected for a while after a value's class has changed");
      return LookupOutcome.NEITHER;
    }
  }
}
