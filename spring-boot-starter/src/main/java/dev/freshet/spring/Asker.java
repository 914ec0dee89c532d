package dev.freshet.spring;

import static java.util.stream.Collectors.toSet;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.LoadFailedException;
import dev.freshet.client.internal.Errand;
import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.core.Failures;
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
final class Asker {
  /** How often a caller waits for a turn that others have had to pass on. */
  private static final int MOST_ATTEMPTS = 4;

  private final FreshCache<Visit, byte[]> cache;
  private final CacheSettings settings;
  private final LoadContext context;
  private final Supplier<CacheSetup> setup;
  private final Refusals refusals;
  private final OriginQueries origins;

  /** At most one of the two is given. */
  record Outcome(Cache.@Nullable ValueWrapper hit, @Nullable Turn turn) {
    static final Outcome NEITHER = new Outcome(null, null);
  }

  Asker(
      FreshCache<Visit, byte[]> cache,
      CacheSettings settings,
      LoadContext context,
      Supplier<CacheSetup> setup,
      Refusals refusals) {
    this.cache = cache;
    this.settings = settings;
    this.context = context;
    this.setup = setup;
    this.refusals = refusals;
    this.origins = new OriginQueries(settings);
  }

  Outcome ask(Supplier<List<Object>> key, Call call) {
    Optional<Refusal> bypass =
        call.isWithinLoad() ? Optional.of(Refusal.NESTED) : Transactions.againstHit();
    if (bypass.isPresent()) {
      refusals.count(bypass.get());
      return Outcome.NEITHER;
    }
    try {
      return read(key.get(), setup.get().scope(), call, MOST_ATTEMPTS);
    } catch (IllegalArgumentException e) {
      refusals.count(Refusal.KEY, "the key of " + call + " does not fit: " + e.getMessage());
      return Outcome.NEITHER;
    }
  }

  private Outcome read(List<Object> key, List<String> scope, Call call, int attempts) {
    Visit visit = new Visit(key, scope);
    try {
      return read(visit, call, attempts);
    } finally {
      visit.stopWaiting();
    }
  }

  private Outcome read(Visit visit, Call call, int attempts) {
    CompletableFuture<Optional<byte[]>> answer = cache.getAsync(visit);
    Optional<Refusal> unfit = Optional.empty();
    Turn turn = null;
    try {
      if (visit.getsTurnBefore(answer, this::probe)) {
        unfit =
            againstArguments(visit, call)
                .or(() -> Transactions.againstLoad(settings, visit, context.views()))
                .or(context.routes()::againstLoad);
        if (unfit.isEmpty()) {
          turn = new Turn(visit, setup.get().codec(), refusals, context, origins);
          return new Outcome(null, turn);
        }
      }
    } finally {
      if (turn == null) {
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
          && Failures.root(e) instanceof Errand.Declined declined
          && declined.isUntried()) {
        return read(List.copyOf(visit), visit.scope(), call, attempts - 1);
      }
      refusals.count(unfit.orElse(Refusal.UNSHARED));
      return Outcome.NEITHER;
    }
  }

  /** Looks at the connections that this thread holds, or else at those that it would be given. */
  private Set<ConnectionOrigin> probe() {
    try {
      List<ConnectionOrigin> held = Transactions.origins(origins);
      if (held.isEmpty()) {
        return context.dataSources().probe(origins);
      }
      // A replica is another server by right, so only rows of its own speak against it.
      boolean replica = Transactions.againstFill().equals(Optional.of(Refusal.REPLICA));
      return held.stream().filter(each -> !replica || each.seesPrivateRows()).collect(toSet());
    } catch (SQLException | RuntimeException leftToTheMethod) {
      return Set.of();
    }
  }

  /** Also has the value stored unvouched if its key was computed. */
  private Optional<Refusal> againstArguments(Visit visit, Call call) {
    MethodInvocation invocation = call.invocation();
    if (invocation == null) {
      return Optional.empty();
    }
    ArgumentContents arguments = new ArgumentContents(invocation.getArguments());
    if (!arguments.includeKey(settings, visit)) {
      visit.doubt(UnvouchedReason.COMPUTED_KEY);
    }
    return arguments.includeEntity(settings)
        ? Optional.of(Refusal.ENTITY_ARGUMENT)
        : Optional.empty();
  }

  private Outcome decode(Visit visit, Call call, Optional<byte[]> stored) {
    MethodInvocation invocation = call.invocation();
    Codec<Object> codec = setup.get().codec();
    try {
      if (invocation != null) {
        context.trusted().addReturnTypeOf(invocation.getMethod());
      }
      return new Outcome(
          new SimpleValueWrapper(stored.isEmpty() ? null : codec.decode(stored.get())), null);
    } catch (IOException | RuntimeException e) {
      cache.write(visit, () -> {});
      refusals.count(
          Refusal.CODEC,
          "reading a value failed with "
              + e.getClass().getName()
              + ". When a value's class changes, change the cache's `version`");
      return Outcome.NEITHER;
    }
  }
}
