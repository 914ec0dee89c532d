package dev.freshet.client.internal;

import dev.freshet.core.sql.ConnectionOrigin;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A key whose loader hands the work back to the thread that reads. Such a read does not end before
 * an early refresh that it began, since nobody else could run it.
 */
public interface Errand {
  /**
   * Returns why the value that the loader has just returned for this key must be stored unvouched;
   * empty if marks may vouch for it. It is called on the loader's thread.
   */
  default Optional<UnvouchedReason> unvouchedReason() {
    return Optional.empty();
  }

  /**
   * Returns each place that the value which the loader has just returned for this key may have been
   * read from; empty if that cannot be seen, so that the loader is trusted. It is called on the
   * loader's thread.
   */
  default Set<ConnectionOrigin> origins() {
    return Set.of();
  }

  /**
   * Has the reader look at where its load would read from, without loading. The result is empty if
   * that cannot be seen. It never fails, and this call does not block.
   */
  default CompletableFuture<Set<ConnectionOrigin>> probe() {
    return CompletableFuture.completedFuture(Set.of());
  }

  /**
   * Returns what the value depends on besides the key and {@code vary}, such as the reader's
   * tenant. Each scope has its own variant of the key, so one invalidation drops them all.
   */
  default List<String> scope() {
    return List.of();
  }

  /** What the loader throws if the reader leaves no value to store. It is no failure of a load. */
  final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final boolean untried;

    /** Takes no stack trace. */
    public Declined(boolean untried) {
      super(null, null, false, false);
      this.untried = untried;
    }

    /** Whether the reader did not even begin, so that another may well succeed. */
    public boolean isUntried() {
      return untried;
    }
  }
}
