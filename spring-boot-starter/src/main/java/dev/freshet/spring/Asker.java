package dev.freshet.spring;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.LoadFailedException;
import dev.freshet.client.internal.Errand;
import dev.freshet.core.Failures;
import dev.freshet.core.settings.CacheSettings;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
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
  private final Codec<Object> codec;
  private final Refusals refusals;

  /** At most one of the two is given. */
  record Outcome(Cache.@Nullable ValueWrapper hit, @Nullable Turn turn) {
    static final Outcome NEITHER = new Outcome(null, null);
  }

  Asker(
      FreshCache<Visit, byte[]> cache,
      CacheSettings settings,
      Codec<Object> codec,
      Refusals refusals) {
    this.cache = cache;
    this.settings = settings;
    this.codec = codec;
    this.refusals = refusals;
  }

  Outcome ask(Supplier<List<Object>> key, Call call) {
    Optional<Refusal> bypass =
        call.isWithinLoad() ? Optional.of(Refusal.NESTED) : Transactions.againstHit();
    if (bypass.isPresent()) {
      refusals.count(bypass.get());
      return Outcome.NEITHER;
    }
    try {
      return read(key.get(), MOST_ATTEMPTS);
    } catch (IllegalArgumentException e) {
      refusals.count(Refusal.KEY, "the key of " + call + " does not fit: " + e.getMessage());
      return Outcome.NEITHER;
    }
  }

  private Outcome read(List<Object> key, int attempts) {
    Visit visit = new Visit(key);
    CompletableFuture<Optional<byte[]>> answer = cache.getAsync(visit);
    Optional<Refusal> unfit = Optional.empty();
    Turn turn = null;
    try {
      if (visit.getsTurnBefore(answer)) {
        unfit = Transactions.againstLoad(settings, visit);
        if (unfit.isEmpty()) {
          turn = new Turn(visit, codec, refusals);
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
      return decode(visit, answer.join());
    } catch (CompletionException e) {
      if (!(e.getCause() instanceof LoadFailedException)) {
        throw e.getCause() instanceof RuntimeException unchecked ? unchecked : e;
      }
      if (unfit.isEmpty()
          && attempts > 1
          && Failures.root(e) instanceof Errand.Declined declined
          && declined.isUntried()) {
        return read(key, attempts - 1);
      }
      refusals.count(unfit.orElse(Refusal.UNSHARED));
      return Outcome.NEITHER;
    }
  }

  private Outcome decode(Visit visit, Optional<byte[]> stored) {
    try {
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
