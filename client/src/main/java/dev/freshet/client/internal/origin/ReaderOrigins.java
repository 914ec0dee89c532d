package dev.freshet.client.internal.origin;

import dev.freshet.client.internal.state.CacheState;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.freshet.client.internal.Errand;
import dev.freshet.core.sql.ConnectionOrigin;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * One opened cache's {@link ReaderOrigin} for each {@link Errand#scope}, since each tenant's
 * connections may lead to another place.
 */
public final class ReaderOrigins {
  /** A scope that is forgotten is probed again before its next hit. */
  private static final int MAX_SCOPES = 10_000;

  private final CacheState cache;
  private final ReaderOrigin unscoped;

  /** Null unless the keys are errands. */
  private final @Nullable Cache<List<String>, ReaderOrigin> byScope;

  public ReaderOrigins(
      CacheState cache, Optional<Callable<Set<ConnectionOrigin>>> probe, boolean keysAreErrands) {
    this.cache = cache;
    this.unscoped =
        probe
            .map(each -> ReaderOrigin.probedBy(cache, each))
            .orElseGet(() -> ReaderOrigin.trusted(cache));
    this.byScope =
        keysAreErrands
            ? Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_SCOPES).build()
            : null;
  }

  /** Takes a key as the reader gave it. */
  public ReaderOrigin of(@Nullable Object key) {
    return byScope != null && key instanceof Errand errand
        ? byScope.get(errand.scope(), scope -> ReaderOrigin.ofErrands(cache))
        : unscoped;
  }
}
