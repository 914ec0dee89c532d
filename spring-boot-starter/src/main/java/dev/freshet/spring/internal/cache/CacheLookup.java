package dev.freshet.spring.internal.cache;

import dev.freshet.spring.internal.FillRefusal;
import dev.freshet.spring.internal.FillRefusalCounter;
import dev.freshet.spring.internal.Visit;
import dev.freshet.spring.internal.call.CachedCall;
import dev.freshet.spring.internal.call.FillPermit;
import dev.freshet.spring.internal.call.LoadContext;
import dev.freshet.spring.internal.jdbc.CurrentTransaction;
import dev.freshet.spring.internal.jdbc.OriginQueryRunner;
import static java.util.stream.Collectors.toSet;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.LoadFailedException;
import dev.freshet.client.internal.Errand;
import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.core.Exceptions;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.sql.ConnectionOrigin;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.support.SimpleValueWrapper;

/**
 * Reads one key for a caller, who gets a hit, or the turn to fill, or must do without the cache.
 */
final class CacheLookup {
  /** How often a caller waits for a turn that others have had to pass on. */
  private static final int MOST_ATTEMPTS = 4;

  private final FreshCache<Visit, byte[]> cache;
  private final CacheSettings settings;
  private final LoadContext context;
  private final Supplier<CacheSetup> setup;
  private final FillRefusalCounter refusals;
  private final OriginQueryRunner origins;

  /** At most one of the two is given. */
  record LookupOutcome(Cache.@Nullable ValueWrapper hit, @Nullable FillPermit permit) {
    static final LookupOutcome NEITHER = new LookupOutcome(null, null);
  }

  CacheLookup(
      FreshCache<Visit, byte[]> cache,
      CacheSettings settings,
      LoadContext context,
      Supplier<CacheSetup> setup,
      FillRefusalCounter refusals) {
    this.cache = cache;
    this.settings = settings;
    this.context = context;
    this.setup = setup;
    this.refusals = refusals;
    this.origins = new OriginQueryRunner(settings);
  }

  LookupOutcome ask(Supplier<List<Object>> key, CachedCall call) {
    Optional<FillRefusal> bypass =
        call.isWithinLoad() ? Optional.of(FillRefusal.NESTED) : CurrentTransaction.againstHit();
    if (bypass.isPresent()) {
      refusals.count(bypass.get());
      return LookupOutcome.NEITHER;
    }
    try {
      return read(key.get(), setup.get().scope(), call, MOST_ATTEMPTS);
    } catch (IllegalArgumentException e) {
      refusals.count(FillRefusal.KEY, "the key of " + call + " does not fit: " + e.getMessage());
      return LookupOutcome.NEITHER;
    }
  }

  private LookupOutcome read(List<Object> key, List<String> scope, CachedCall call, int attempts) {
    Visit visit = new Visit(key, scope);
    try {
      return read(visit, call, attempts);
    } finally {
      visit.stopWaiting();
    }
  }

  private LookupOutcome read(Visit visit, CachedCall call, int attempts) {
    CompletableFuture<Optional<byte[]>> answer = cache.getAsync(visit);
    Optional<FillRefusal> unfit = Optional.empty();
    FillPermit permit = null;
    try {
      if (visit.getsTurnBefore(answer, this::probe)) {
        unfit =
            againstArguments(visit, call)
                .or(() -> CurrentTransaction.againstLoad(settings, visit, context.views()))
                .or(context.routes()::againstLoad);
        if (unfit.isEmpty()) {
          permit = new FillPermit(visit, setup.get().codec(), refusals, context, origins);
          return new LookupOutcome(null, permit);
        }
      }
    } finally {
      if (permit == null) {
        visit.pass();
      }
    }
    try {
      // A turn that was declined may have been for an early refresh, and then this is a hit.
      return decode(visit, call, visit.await(answer, this::probe));
    } catch (CompletionException e) {
      if (!(e.getCause() instanceof LoadFailedException)) {
        throw e.getCause() instanceof RuntimeException unchecked ? unchecked : e;
      }
      if (unfit.isEmpty()
          && attempts > 1
          && Exceptions.root(e) instanceof Errand.Declined declined
          && declined.isUntried()) {
        return read(List.copyOf(visit), visit.scope(), call, attempts - 1);
      }
      refusals.count(unfit.orElse(FillRefusal.UNSHARED));
      return LookupOutcome.NEITHER;
    }
  }

  /** Looks at the connections that this thread holds, or else at those that it would be given. */
  private Set<ConnectionOrigin> probe() {
    try {
      List<ConnectionOrigin> held = CurrentTransaction.origins(origins);
      if (held.isEmpty()) {
        return context.dataSources().probe(origins);
      }
      // A replica is another server by right, so only rows of its own speak against it.
      boolean replica = CurrentTransaction.againstFill().equals(Optional.of(FillRefusal.REPLICA));
      return held.stream().filter(each -> !replica || each.seesPrivateRows()).collect(toSet());
    } catch (SQLException | RuntimeException leftToTheMethod) {
      return Set.of();
    }
  }

  /** Also has the value stored unvouched if its key was computed. */
  private Optional<FillRefusal> againstArguments(Visit visit, CachedCall call) {
    MethodInvocation invocation = call.invocation();
    if (invocation == null) {
      return Optional.empty();
    }
    ArgumentInspector arguments = new ArgumentInspector(invocation.getArguments());
    if (!arguments.includeKey(settings, visit)) {
      visit.doubt(UnvouchedReason.COMPUTED_KEY);
    }
    return arguments.includeEntity(settings)
        ? Optional.of(FillRefusal.ENTITY_ARGUMENT)
        : Optional.empty();
  }

  private LookupOutcome decode(Visit visit, CachedCall call, Optional<byte[]> stored) {
    MethodInvocation invocation = call.invocation();
    Codec<Object> codec = setup.get().codec();
    try {
      if (invocation != null) {
        context.trusted().addReturnTypeOf(invocation.getMethod());
      }
      return new LookupOutcome(
          new SimpleValueWrapper(stored.isEmpty() ? null : codec.decode(stored.get())), null);
    } catch (IOException | RuntimeException e) {
      cache.write(visit, () -> {});
      refusals.count(
          FillRefusal.CODEC,
          "reading a value failed with "
              + e.getClass().getName()
              + ". When a value's class changes, change the cache's `version`");
      return LookupOutcome.NEITHER;
    }
  }
}
