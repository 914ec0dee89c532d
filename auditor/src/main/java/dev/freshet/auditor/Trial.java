package dev.freshet.auditor;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.client.FreshCache;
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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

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
  private final Auditable<List<String>> entries;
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
    Auditable.Holder<List<String>> holder = (Auditable.Holder<List<String>>) cache;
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
    return new Audit(System.currentTimeMillis(), Map.copyOf(counts), List.copyOf(examples));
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

  private void load(List<Found> found) {
    if (found.isEmpty()) {
      return;
    }
    List<Entry> loaded;
    try {
      loaded = entries.load(Lists.transform(found, each -> each.subject().arguments())).join();
      failuresInARow = 0;
    } catch (CompletionException e) {
      if (++failuresInARow >= MOST_FAILURES_IN_A_ROW) {
        throw e;
      }
      onObstacle.accept(e);
      counts.merge(Outcome.UNDECIDED, (long) found.size(), Long::sum);
      return;
    }
    long loadEnd = System.currentTimeMillis();
    for (int i = 0; i < found.size(); i++) {
      Entry entry = found.get(i).entry();
      if (entry.holdsTheSameAs(loaded.get(i))) {
        counts.merge(Outcome.EQUAL, 1L, Long::sum);
      } else {
        suspects.add(new Suspect(found.get(i).subject(), entry.header(), loadEnd));
      }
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
        cache.invalidate(subject.arguments());
        outcome = Outcome.REPAIRED;
      }
      counts.merge(outcome, 1L, Long::sum);
    }
    suspects.clear();
  }

  private Outcome judge(Suspect suspect) {
    while (true) {
      Auditable.Seen seen = entries.look(suspect.subject().arguments()).join();
      if (seen.entry().filter(entry -> entry.header().equals(suspect.header())).isEmpty()) {
        return Outcome.IN_FLIGHT;
      } else if (seen.caughtUpTo() > suspect.loadEnd()) {
        return Outcome.STUCK;
      } else if (System.currentTimeMillis() - suspect.loadEnd() > PATIENCE.toMillis()) {
        onObstacle.accept(
            new TimeoutException(
                "entries differ, and the pipeline is behind; see `freshet status`"));
        return Outcome.UNDECIDED;
      }
      Uninterruptibles.sleepUninterruptibly(Deployment.BEAT);
    }
  }
}
