package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.freshet.core.entry.Entry;
import dev.freshet.core.entry.Lease;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.CacheSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to get a key's value after a miss: look again, take the lease or wait on whoever has
 * it, load, and fill if the lease is still there (rule 1). Without Redis it only loads.
 */
final class Flight<K> {
  private static final Logger log = LoggerFactory.getLogger(Flight.class);
  private static final Duration SHORTEST_POLL = Duration.ofMillis(2);
  private static final Duration LONGEST_POLL = Duration.ofMillis(50);

  /** What all flights of one cache share. */
  record Context<K>(
      CacheSettings settings,
      Shards shards,
      Marks marks,
      Rules rules,
      Loads loads,
      Loader<Key<K>, byte[]> loader,
      Outage outage,
      Time time) {
    String name() {
      return settings.name();
    }
  }

  /**
   * What to do once Redis has been consulted. It is kept apart, so that its failures are its own.
   */
  private interface Next extends Supplier<CompletableFuture<Answer>> {}

  private final Context<K> context;
  private final Key<K> key;
  private final Time time;

  Flight(Context<K> context, Key<K> key) {
    this.context = context;
    this.key = key;
    this.time = context.time();
  }

  /** Returns an answer that meets the need of a read that has already begun. */
  CompletableFuture<Answer> satisfy(Need need) {
    return consult(need)
        .exceptionally(
            failure -> {
              context.outage().report(failure);
              return () -> load(Mark.NO_GENERATION);
            })
        .thenCompose(Next::get);
  }

  /** Replaces an entry that is still good, unless someone else is doing so or has done so. */
  CompletableFuture<?> refresh(Sighting sighting) {
    Lease lease = new Lease(sighting.link(), key.redisKey());
    return lease
        .take(sighting.stored())
        .thenCompose(taken -> taken ? loadUnder(lease, sighting.mark()) : completedFuture(null));
  }

  private CompletableFuture<Next> consult(Need need) {
    return context
        .shards()
        .linkFor(key.redisKey())
        .thenCompose(link -> Sighting.after(context.marks().reread(link), link, key))
        .thenCompose(sighting -> decide(need, sighting));
  }

  private CompletableFuture<Next> decide(Need need, Sighting sighting) {
    Answer hit = context.rules().judge(sighting.stored(), sighting.mark(), key.shape(), need);
    if (hit != null) {
      return completedFuture(() -> completedFuture(hit));
    }
    Lease lease = new Lease(sighting.link(), key.redisKey());
    return lease
        .take(sighting.stored())
        .thenApply(
            taken -> taken ? () -> loadUnder(lease, sighting.mark()) : () -> waitForHolder(need));
  }

  /**
   * Waits long enough for a holder to get its turn and load, and for a dead one's lease to lapse.
   */
  private CompletableFuture<Answer> waitForHolder(Need need) {
    Duration waited = time.since(need.startTick());
    if (waited.compareTo(context.settings().tuning().loadTimeout().multipliedBy(2).plus(Lease.TERM))
        > 0) {
      return failedFuture(
          new OverloadedException(
              context.name(), "other processes held the key's lease for twice load-timeout"));
    }
    Duration pause =
        Collections.min(List.of(SHORTEST_POLL.plus(waited.dividedBy(20)), LONGEST_POLL));
    return time.after(pause).thenCompose(elapsed -> satisfy(need));
  }

  private CompletableFuture<Answer> loadUnder(Lease lease, Mark mark) {
    CompletableFuture<Answer> load = load(Rules.generationFor(mark, key.shape()));
    renewUntil(load, lease);
    // The reader gets the load's outcome, whatever becomes of the fill.
    return load.thenApply(Optional::of)
        .exceptionally(failure -> Optional.empty())
        .thenCompose(
            answer -> answer.isPresent() ? fill(lease, answer.get().entry()) : lease.release())
        .handle(this::noteFill)
        .thenCompose(stored -> load);
  }

  private boolean noteFill(Boolean held, @Nullable Throwable failure) {
    if (failure != null) {
      context.outage().report(failure);
      return false;
    }
    if (!held) {
      log.debug("A load of cache '{}' was overtaken by an invalidation", context.name());
    }
    return held;
  }

  private CompletableFuture<Boolean> fill(Lease lease, Entry entry) {
    return lease.fill(
        entry, Duration.ofMillis(Math.max(1, entry.header().expiresAt() - time.now())));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // If a renewal fails, the fill finds that out.
  private void renewUntil(CompletableFuture<?> load, Lease lease) {
    CompletableFuture<Boolean> due = time.after(Lease.TERM.dividedBy(3));
    load.whenComplete((answer, failure) -> due.cancel(false));
    due.thenCompose(elapsed -> lease.renew())
        .thenAccept(
            held -> {
              if (held) {
                renewUntil(load, lease);
              }
            });
  }

  private CompletableFuture<Answer> load(long generation) {
    return context
        .loads()
        .submit(
            () -> {
              long startedAt = time.now();
              long startTick = time.tick();
              byte[] value = context.loader().load(key);
              long expiresAt = time.now() + context.rules().ttl(value == null).toMillis();
              Entry.Header header =
                  new Entry.Header(
                      generation, startedAt, time.since(startTick).toMillis(), expiresAt);
              return new Answer(Entry.of(header, value), startedAt, Source.LOADER, startTick);
            });
  }
}
