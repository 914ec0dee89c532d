package dev.freshet.spring.internal;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.internal.Errand;
import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.core.sql.ConnectionOrigin;
import java.util.AbstractList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One read's key, and the means to run its load on the reader's own thread, where its transaction
 * and thread-locals are. The client's loader only lends its turn: it holds the lease and a place
 * under {@code max-loads} until the reader hands it a value or declines.
 */
public final class Visit extends AbstractList<Object> implements Errand {
  private final List<Object> parts;
  private final List<String> scope;
  private final CompletableFuture<Boolean> turn = new CompletableFuture<>();
  private final CompletableFuture<Optional<byte[]>> value = new CompletableFuture<>();
  private volatile @Nullable UnvouchedReason doubt;
  private final Set<ConnectionOrigin> origins = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Boolean> probeWanted = new CompletableFuture<>();
  private final CompletableFuture<Set<ConnectionOrigin>> probed = new CompletableFuture<>();

  public Visit(List<Object> parts, List<String> scope) {
    this.parts = parts;
    this.scope = scope;
  }

  @Override
  public List<String> scope() {
    return scope;
  }

  @Override
  public Optional<UnvouchedReason> unvouchedReason() {
    return Optional.ofNullable(doubt);
  }

  @Override
  public Set<ConnectionOrigin> origins() {
    return Set.copyOf(origins);
  }

  @Override
  public CompletableFuture<Set<ConnectionOrigin>> probe() {
    probeWanted.complete(true);
    return probed;
  }

  /** Notes where a connection that the method may have used leads. */
  public void readFrom(ConnectionOrigin seen) {
    origins.add(seen);
  }

  /** Has the value stored unvouched. It must be called before the value is handed. */
  public void doubt(UnvouchedReason reason) {
    doubt = reason;
  }

  @Override
  public Object get(int index) {
    return parts.get(index);
  }

  @Override
  public int size() {
    return parts.size();
  }

  /** Runs as the loader. A value is good only for the one load that began before it was made. */
  public byte @Nullable [] lend() throws InterruptedException {
    if (!turn.complete(true)) {
      throw new Declined(/* untried= */ true);
    }
    try {
      return value.get().orElse(null);
    } catch (ExecutionException declined) {
      throw (Declined) requireNonNull(declined.getCause());
    }
  }

  /** Waits for the turn or for the read's end, and returns whether the reader is to load. */
  public boolean getsTurnBefore(CompletableFuture<?> read, Supplier<Set<ConnectionOrigin>> probe) {
    return await(
        turn.applyToEither(read.handle((answer, failure) -> false), first -> first), probe);
  }

  /** Joins a result, and meanwhile runs the probe on this thread if the client asks for it. */
  public <T> T await(CompletableFuture<T> result, Supplier<Set<ConnectionOrigin>> probe) {
    CompletableFuture.anyOf(result, probeWanted).join();
    if (probeWanted.isDone() && !probed.isDone()) {
      probed.complete(probe.get());
    }
    return result.join();
  }

  /** Says that the reader waits no longer, and so cannot probe. */
  public void stopWaiting() {
    probed.complete(Set.of());
  }

  public void hand(byte @Nullable [] encoded) {
    value.complete(Optional.ofNullable(encoded));
  }

  /** Passes the turn on without having run the method. */
  public void pass() {
    value.completeExceptionally(new Declined(/* untried= */ true));
  }

  /** Does nothing once a value was handed. */
  public void decline() {
    value.completeExceptionally(new Declined(/* untried= */ false));
  }
}
