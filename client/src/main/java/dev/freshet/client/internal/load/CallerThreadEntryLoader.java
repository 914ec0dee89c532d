package dev.freshet.client.internal.load;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.client.internal.concurrent.LoadDeclinedException;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.origin.ReaderOrigin;
import dev.freshet.client.internal.state.PerCacheComponents;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Hands one read's load, and its origin probe, to the thread that is waiting for the read. The read
 * path calls the {@link EntryLoader} methods from any thread. The reader's thread calls the rest.
 *
 * @param <K> the type of the application's keys
 */
public final class CallerThreadEntryLoader<K> implements EntryLoader<K> {
  private final PerCacheComponents cache;
  private final ReaderOrigin origin;
  private final Supplier<Set<ConnectionOrigin>> originProbe;

  /** Completes when the reader should load, or empty when it no longer can. */
  private final CompletableFuture<Optional<LoadClaim<K>>> started = new CompletableFuture<>();

  private final CompletableFuture<LoadedValues> loaded = new CompletableFuture<>();
  private final CompletableFuture<Boolean> probeWanted = new CompletableFuture<>();
  private final CompletableFuture<Set<ConnectionOrigin>> probed = new CompletableFuture<>();

  private Optional<LoadObservation> observation = Optional.empty();

  public CallerThreadEntryLoader(
      PerCacheComponents cache, ReaderOrigin origin, Supplier<Set<ConnectionOrigin>> originProbe) {
    this.cache = cache;
    this.origin = origin;
    this.originProbe = originProbe;
  }

  @Override
  public List<CompletableFuture<ReadResult>> load(List<LoadClaim<K>> claims) {
    return claims.stream()
        .map(claim -> cache.loadExecutor().admitCallerLoad(() -> start(claim)))
        .toList();
  }

  @Override
  public ReaderOrigin origin() {
    return origin;
  }

  /**
   * Readers share no probe, since those who waited might hold all of the pool's connections. A
   * failed probe is not repeated, since each reader would then wait for the database.
   */
  @Override
  public CompletableFuture<?> probeOrigin(long sinceTick, Mark mark) {
    probeWanted.complete(true);
    return probed.thenAccept(seen -> origin.noteProbe(seen, mark, /* repeatIfFailed= */ false));
  }

  @Override
  public boolean loadsInBackground() {
    return false;
  }

  /** Waits until the reader should load, and returns true, or until the read has ended. */
  public boolean awaitLoadOrEnd(CompletableFuture<?> read) {
    await(CompletableFuture.anyOf(started, read.handle((result, failure) -> true)));
    started.complete(Optional.empty());
    return started.join().isPresent();
  }

  /** Waits for a result, and meanwhile runs the origin probe if the read path asks for it. */
  public <T> T await(CompletableFuture<T> result) {
    CompletableFuture.anyOf(result, probeWanted).join();
    if (probeWanted.isDone() && !probed.isDone()) {
      try {
        probed.complete(originProbe.get());
      } catch (Throwable e) {
        // The reader is leaving. Other readers may have joined its read, and must not wait for it.
        started.complete(Optional.empty());
        loaded.completeExceptionally(new LoadDeclinedException(/* untried= */ true));
        probed.complete(Set.of());
        throw e;
      }
    }
    return result.join();
  }

  /** Begins to observe the reader's SQL. {@code owner} is the class whose code loads. */
  public void observe(Class<?> owner) {
    if (observation.isEmpty()) {
      observation = LoadObservation.begin(cache, List.of(started.join().orElseThrow()), owner);
    }
  }

  public boolean hasSwitchedSession() {
    return observation.filter(LoadObservation::hasSwitchedSession).isPresent();
  }

  /** Stops observing, and returns what has been seen. */
  public LoadEvidence endObservation() {
    LoadEvidence unobserved =
        cache.settings().isObserved()
            ? LoadEvidence.NONE.with(LoadFinding.of(FindingKind.NO_SQL))
            : LoadEvidence.NONE;
    return observation.map(LoadObservation::end).orElse(unobserved);
  }

  /** Ends the load with the reader's value. */
  public void complete(LoadedValues values) {
    probed.complete(Set.of());
    loaded.complete(values);
  }

  /** Ends a load that the reader ran, from these origins, with no value. */
  public void abandon(Set<ConnectionOrigin> origins) {
    LoadEvidence unused = endObservation();
    probed.complete(Set.of());
    decline(/* untried= */ false, () -> origins);
  }

  /** Ends a load that the reader did not begin. The reader may go on to {@link #await} the read. */
  public void giveBack() {
    decline(/* untried= */ true, originProbe);
  }

  /** A value is good only for the load that began before it was read, so a second is declined. */
  private CompletableFuture<ReadResult> start(LoadClaim<K> claim) {
    EntryFactory entries = new EntryFactory(cache, origin);
    return started.complete(Optional.of(claim))
        ? loaded.thenApply(values -> entries.toResults(List.of(claim), values).get(0))
        : failedFuture(new LoadDeclinedException(/* untried= */ true));
  }

  /** A reader that never fills must still be able to show that its connections were mended. */
  private void decline(boolean untried, Supplier<Set<ConnectionOrigin>> origins) {
    Mark mark = started.join().orElseThrow().mark();
    if (loaded.completeExceptionally(new LoadDeclinedException(untried))
        && mark != null
        && origin.isElsewhere()) {
      Set<ConnectionOrigin> seen = ReaderOrigin.withoutReplicas(origins.get());
      if (!seen.isEmpty()) {
        origin.note(seen, mark);
      }
    }
  }
}
