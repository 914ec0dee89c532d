package dev.freshet.auditor;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.client.FreshCache;
import dev.freshet.client.FreshetException;
import dev.freshet.client.internal.Auditable;
import dev.freshet.core.Failures;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.ops.Audit;
import dev.freshet.core.ops.Audit.Outcome;
import dev.freshet.core.settings.Deployment;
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
 * Compares one cache's entries with the database, and keeps the score.
 *
 * <p>An entry is read before its row. If they differ, either the entry is wrong or a change has
 * been committed, at the latest when the load ended. Once the shard's mark has passed that time,
 * such a change has deleted the entry. So the very same entry, if it is still there, is stuck.
 */
final class Trial {
  private static final Duration PATIENCE = Duration.ofSeconds(10);
  private static final int MOST_SUSPECTS = 1_000;
  private static final int MOST_EXAMPLES = 20;
  private static final int MOST_FAILURES_IN_A_ROW = 5;

  private final FreshCache<List<String>, ?> cache;
  private final Auditable<List<?>> entries;
  private final boolean repairs;
  private final Map<Outcome, Long> counts = new EnumMap<>(Outcome.class);
  private final Set<EntryName> examples = new LinkedHashSet<>();
  private final List<Suspect> suspects = new ArrayList<>();
  private final Consumer<Throwable> onObstacle;
  private int failuresInARow;

  private record Found(Subject subject, Entry entry) {}

  private record Suspect(Subject subject, Entry.Header header, long loadEnd) {}

  Trial(FreshCache<List<String>, ?> cache, boolean repairs, Consumer<Throwable> onObstacle) {
    @SuppressWarnings("unchecked") // A cache holds its own view.
    Auditable.Holder<List<?>> holder = (Auditable.Holder<List<?>>) cache;
    this.cache = cache;
    this.entries = holder.auditable().orElseThrow();
    this.repairs = repairs;
    this.onObstacle = onObstacle;
  }

  void compare(List<Subject> subjects) {
    List<CompletableFuture<Optional<Entry>>> looks = subjects.stream().map(this::look).toList();
    List<Found> small = new ArrayList<>();
    for (int i = 0; i < subjects.size(); i++) {
      Subject subject = subjects.get(i);
      Entry entry = looks.get(i).join().orElse(null);
      if (entry != null && entry.isManifest()) {
        // Large values are in memory one at a time.
        entries
            .whole(subject.arguments(), entry)
            .join()
            .ifPresent(whole -> load(List.of(new Found(subject, whole))));
      } else if (entry != null) {
        small.add(new Found(subject, entry));
      }
    }
    load(small);
    if (suspects.size() >= MOST_SUSPECTS) {
      settle();
    }
  }

  /** Waits for the pipeline where it must. */
  Audit conclude() {
    settle();
    long now = System.currentTimeMillis();
    return new Audit(
        now, examples.isEmpty() ? Audit.NEVER : now, Map.copyOf(counts), List.copyOf(examples));
  }

  /** A name that is no key of the cache's columns is from a reader that did not know them yet. */
  private CompletableFuture<Optional<Entry>> look(Subject subject) {
    return entries
        .look(subject.arguments())
        .thenApply(Auditable.Seen::entry)
        .exceptionallyCompose(
            failure ->
                Failures.unwrap(failure) instanceof IllegalArgumentException
                    ? completedFuture(Optional.empty())
                    : failedFuture(failure));
  }

  /** An entry is right if it equals a load by either reading of its arguments. */
  private void load(List<Found> found) {
    List<Found> open = new ArrayList<>(found);
    List<Found> typed =
        found.stream()
            .filter(each -> !each.subject().typedArguments().equals(each.subject().arguments()))
            .toList();
    boolean loadedTyped = acquit(typed, Subject::typedArguments, open).isEmpty();
    Optional<Throwable> failure = acquit(List.copyOf(open), Subject::arguments, open);
    long loadEnd = System.currentTimeMillis();
    for (Found each : open) {
      if (failure.isEmpty() || (loadedTyped && typed.contains(each))) {
        suspects.add(new Suspect(each.subject(), each.entry().header(), loadEnd));
      } else {
        counts.merge(undecided(failure.get()), 1L, Long::sum);
      }
    }
  }

  /** Takes the entries that equal a load off the open ones, or returns why there was no load. */
  private Optional<Throwable> acquit(
      List<Found> found, Function<Subject, List<?>> reading, List<Found> open) {
    if (found.isEmpty()) {
      return Optional.empty();
    } else if (failuresInARow >= MOST_FAILURES_IN_A_ROW) {
      return Optional.of(new IllegalStateException("its loads keep failing"));
    }
    try {
      Iterator<Entry> loaded =
          entries
              .load(Lists.transform(found, each -> reading.apply(each.subject())))
              .join()
              .iterator();
      failuresInARow = 0;
      for (Found each : found) {
        if (each.entry().holdsTheSameAs(loaded.next())) {
          open.remove(each);
          counts.merge(Outcome.EQUAL, 1L, Long::sum);
        }
      }
      return Optional.empty();
    } catch (CompletionException e) {
      failuresInARow++;
      return Optional.of(e);
    }
  }

  /** All are judged before any is repaired, since a repair deletes a key's other variants too. */
  private void settle() {
    List<Outcome> outcomes = suspects.stream().map(this::judge).toList();
    for (int i = 0; i < suspects.size(); i++) {
      Outcome outcome = outcomes.get(i);
      Subject subject = suspects.get(i).subject();
      if (outcome == Outcome.STUCK && examples.size() < MOST_EXAMPLES) {
        examples.add(subject.name());
      }
      if (outcome == Outcome.STUCK && repairs) {
        outcome = repair(subject);
      }
      counts.merge(outcome, 1L, Long::sum);
    }
    suspects.clear();
  }

  private Outcome repair(Subject subject) {
    try {
      cache.invalidate(subject.arguments());
      return Outcome.REPAIRED;
    } catch (FreshetException e) {
      onObstacle.accept(e);
      return Outcome.STUCK;
    }
  }

  private Outcome undecided(Throwable cause) {
    onObstacle.accept(cause);
    return Outcome.UNDECIDED;
  }

  private Outcome judge(Suspect suspect) {
    while (true) {
      Auditable.Seen seen;
      try {
        seen = entries.look(suspect.subject().arguments()).join();
      } catch (CompletionException e) {
        return undecided(e);
      }
      if (seen.entry().filter(entry -> entry.header().equals(suspect.header())).isEmpty()) {
        return Outcome.IN_FLIGHT;
      } else if (seen.caughtUpTo() > suspect.loadEnd()) {
        return Outcome.STUCK;
      } else if (System.currentTimeMillis() - suspect.loadEnd() > PATIENCE.toMillis()) {
        return undecided(
            new TimeoutException(
                "entries differ, and the pipeline is behind; see `freshet status`"));
      }
      Uninterruptibles.sleepUninterruptibly(Deployment.BEAT);
    }
  }
}
