package dev.freshet.auditor;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.client.FreshCache;
import dev.freshet.client.FreshetException;
import dev.freshet.client.internal.AuditableCache;
import dev.freshet.client.internal.CacheInternals;
import dev.freshet.core.Exceptions;
import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.ops.AuditResult;
import dev.freshet.core.ops.AuditResult.AuditOutcome;
import dev.freshet.core.settings.DeploymentSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Compares one cache's entries with the database, and counts the outcomes. {@link EntryVerifier}
 * uses one instance per cache and pass, on its caller's thread.
 *
 * <p>Each entry is read before its row is loaded. If the two differ, the entry is a suspect: either
 * the entry is wrong, or a change was committed before the load ended. Once the shard's mark has
 * passed the end of the load, any such change has deleted the entry. So if the very same entry is
 * still there at that point, the entry is stuck.
 */
final class CacheVerification {
  private static final Duration PIPELINE_TIMEOUT = Duration.ofSeconds(10);
  private static final int MAX_SUSPECTS = 1_000;
  private static final int MAX_EXAMPLES = 20;
  private static final int MAX_FAILURES_IN_A_ROW = 5;

  private final FreshCache<List<String>, ?> cache;
  private final AuditableCache<List<?>> entries;
  private final boolean repairs;
  private final Map<AuditOutcome, Long> counts = new EnumMap<>(AuditOutcome.class);
  private final Set<EntryName> examples = new LinkedHashSet<>();
  private final List<SuspectEntry> suspects = new ArrayList<>();
  private final Consumer<Throwable> onFailure;
  private int failuresInARow;

  private record ScannedEntry(AuditedEntry auditedEntry, CacheEntry entry) {}

  private record SuspectEntry(AuditedEntry auditedEntry, CacheEntry.Header header, long loadEnd) {}

  CacheVerification(
      FreshCache<List<String>, ?> cache, boolean repairs, Consumer<Throwable> onFailure) {
    @SuppressWarnings("unchecked") // A cache of lists takes a list of any values as a key.
    CacheInternals<List<?>> holder = (CacheInternals<List<?>>) cache;
    this.cache = cache;
    this.entries = holder.auditable().orElseThrow();
    this.repairs = repairs;
    this.onFailure = onFailure;
  }

  void compare(List<AuditedEntry> auditedEntries) {
    List<CompletableFuture<Optional<CacheEntry>>> lookups =
        auditedEntries.stream().map(this::readEntry).toList();
    List<ScannedEntry> small = new ArrayList<>();
    for (int i = 0; i < auditedEntries.size(); i++) {
      AuditedEntry audited = auditedEntries.get(i);
      CacheEntry entry = lookups.get(i).join().orElse(null);
      if (entry != null && entry.isManifest()) {
        // Compare chunked values one at a time, so that only one large value is in memory.
        entries
            .joinChunks(audited.arguments(), entry)
            .join()
            .ifPresent(whole -> compareWithLoads(List.of(new ScannedEntry(audited, whole))));
      } else if (entry != null) {
        small.add(new ScannedEntry(audited, entry));
      }
    }
    compareWithLoads(small);
    if (suspects.size() >= MAX_SUSPECTS) {
      resolveSuspects();
    }
  }

  /**
   * Judges the remaining suspects, waiting for the pipeline if necessary, and returns the result.
   */
  AuditResult finish() {
    resolveSuspects();
    long now = System.currentTimeMillis();
    return new AuditResult(
        now,
        examples.isEmpty() ? AuditResult.NEVER : now,
        Map.copyOf(counts),
        List.copyOf(examples));
  }

  /**
   * Reads the entry. A name that does not fit the cache's key columns counts as no entry: it was
   * written by a reader that did not know the columns yet.
   */
  private CompletableFuture<Optional<CacheEntry>> readEntry(AuditedEntry audited) {
    return entries
        .observe(audited.arguments())
        .thenApply(AuditableCache.ObservedEntry::entry)
        .exceptionallyCompose(
            failure ->
                Exceptions.unwrap(failure) instanceof IllegalArgumentException
                    ? completedFuture(Optional.empty())
                    : failedFuture(failure));
  }

  /**
   * Compares the entries with fresh loads, and makes suspects of the entries that differ. An entry
   * is right if it equals a load with either its typed arguments or its text arguments.
   */
  private void compareWithLoads(List<ScannedEntry> found) {
    List<ScannedEntry> unmatched = new ArrayList<>(found);
    List<ScannedEntry> typed =
        found.stream()
            .filter(
                each ->
                    !each.auditedEntry().typedArguments().equals(each.auditedEntry().arguments()))
            .toList();
    boolean loadedTyped = removeMatching(typed, AuditedEntry::typedArguments, unmatched).isEmpty();
    Optional<Throwable> failure =
        removeMatching(List.copyOf(unmatched), AuditedEntry::arguments, unmatched);
    long loadEnd = System.currentTimeMillis();
    for (ScannedEntry each : unmatched) {
      if (failure.isEmpty() || (loadedTyped && typed.contains(each))) {
        suspects.add(new SuspectEntry(each.auditedEntry(), each.entry().header(), loadEnd));
      } else {
        counts.merge(undecided(failure.get()), 1L, Long::sum);
      }
    }
  }

  /**
   * Loads the entries' rows, and removes each entry that equals its row from {@code unmatched}.
   * Returns the failure if the rows could not be loaded.
   */
  private Optional<Throwable> removeMatching(
      List<ScannedEntry> found,
      Function<AuditedEntry, List<?>> argumentsOf,
      List<ScannedEntry> unmatched) {
    if (found.isEmpty()) {
      return Optional.empty();
    } else if (failuresInARow >= MAX_FAILURES_IN_A_ROW) {
      return Optional.of(new IllegalStateException("its loads keep failing"));
    }
    try {
      Iterator<CacheEntry> loaded =
          entries
              .load(Lists.transform(found, each -> argumentsOf.apply(each.auditedEntry())))
              .join()
              .iterator();
      failuresInARow = 0;
      for (ScannedEntry each : found) {
        if (each.entry().hasSameValueAs(loaded.next())) {
          unmatched.remove(each);
          counts.merge(AuditOutcome.EQUAL, 1L, Long::sum);
        }
      }
      return Optional.empty();
    } catch (CompletionException e) {
      failuresInARow++;
      return Optional.of(e);
    }
  }

  /**
   * Judges every suspect before repairing any, because a repair also deletes the key's other
   * variants.
   */
  private void resolveSuspects() {
    List<AuditOutcome> outcomes = suspects.stream().map(this::classify).toList();
    for (int i = 0; i < suspects.size(); i++) {
      AuditOutcome outcome = outcomes.get(i);
      AuditedEntry audited = suspects.get(i).auditedEntry();
      if (outcome == AuditOutcome.STUCK && examples.size() < MAX_EXAMPLES) {
        examples.add(audited.name());
      }
      if (outcome == AuditOutcome.STUCK && repairs) {
        outcome = repair(audited);
      }
      counts.merge(outcome, 1L, Long::sum);
    }
    suspects.clear();
  }

  private AuditOutcome repair(AuditedEntry audited) {
    try {
      cache.invalidate(audited.arguments());
      return AuditOutcome.REPAIRED;
    } catch (FreshetException e) {
      onFailure.accept(e);
      return AuditOutcome.STUCK;
    }
  }

  private AuditOutcome undecided(Throwable cause) {
    onFailure.accept(cause);
    return AuditOutcome.UNDECIDED;
  }

  private AuditOutcome classify(SuspectEntry suspect) {
    while (true) {
      AuditableCache.ObservedEntry seen;
      try {
        seen = entries.observe(suspect.auditedEntry().arguments()).join();
      } catch (CompletionException e) {
        return undecided(e);
      }
      if (seen.entry().filter(entry -> entry.header().equals(suspect.header())).isEmpty()) {
        return AuditOutcome.IN_FLIGHT;
      } else if (seen.caughtUpTo() > suspect.loadEnd()) {
        return AuditOutcome.STUCK;
      } else if (System.currentTimeMillis() - suspect.loadEnd() > PIPELINE_TIMEOUT.toMillis()) {
        return undecided(
            new TimeoutException(
                "entries differ, and the pipeline is behind; see `freshet status`"));
      }
      Uninterruptibles.sleepUninterruptibly(DeploymentSettings.BEAT_INTERVAL);
    }
  }
}
