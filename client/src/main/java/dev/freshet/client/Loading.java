package dev.freshet.client;

import dev.freshet.client.OriginJudge.Verdict;
import dev.freshet.client.internal.Errand;
import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.core.Time;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.sql.ConnectionOrigin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns claims into entries, by one opened cache's loader and under the cache's cap. It also
 * decides whether each entry is vouched for, unvouched, or for its own reader only (rule 9).
 */
final class Loading<K> {
  private final CacheState cache;
  private final Encoded<K> loader;
  private final boolean takesMany;
  private final LoaderOrigins origins;

  /** A loader whose values are already bytes. */
  interface Encoded<K> {
    Loaded load(List<Key<K>> keys) throws Exception;

    /** Returns a way to ask where a load would read from; empty if that cannot be seen. */
    default Optional<Callable<Set<ConnectionOrigin>>> probe() {
      return Optional.empty();
    }
  }

  /**
   * What a loader has read.
   *
   * @param values one for each key, in order; null for "no such row"
   * @param origins each place that it may have read from; empty if the loader's connection cannot
   *     be seen, so that it is trusted
   */
  record Loaded(List<byte @Nullable []> values, Set<ConnectionOrigin> origins) {}

  /** Unless the loader takes many keys, it is only ever given one. */
  Loading(CacheState cache, Keys<K> keys, Encoded<K> loader, boolean takesMany) {
    this.cache = cache;
    this.loader = loader;
    this.takesMany = takesMany;
    this.origins = new LoaderOrigins(cache, loader.probe(), keys.areErrands());
  }

  boolean takesMany() {
    return takesMany;
  }

  LoaderOrigins origins() {
    return origins;
  }

  /** Returns an answer for each claim, in order. Keys that are loaded together fail together. */
  List<CompletableFuture<Answer>> load(List<Claim<K>> claims) {
    List<CompletableFuture<Answer>> answers = new ArrayList<>();
    int together = takesMany ? claims.size() : 1;
    for (int from = 0; from < claims.size(); from += together) {
      List<Claim<K>> batch = claims.subList(from, from + together);
      CompletableFuture<List<Answer>> load = cache.loads().submit(() -> run(batch));
      IntStream.range(0, together).forEach(i -> answers.add(load.thenApply(all -> all.get(i))));
    }
    return answers;
  }

  private List<Answer> run(List<Claim<K>> batch) throws Exception {
    Time time = cache.time();
    long shownAtStart = time.now();
    long startTick = time.tick();
    Loaded loaded = callLoader(batch);
    long loadMillis = time.since(startTick).toMillis();
    long startedAt = cache.rules().startOfLoad(shownAtStart, startTick);
    Set<ConnectionOrigin> seen = loaded.origins();
    Map<Mark, Verdict> verdicts = new HashMap<>();
    List<Answer> answers = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      Claim<K> claim = batch.get(i);
      byte[] value = loaded.values().get(i);
      requireWithinLimit(cache.name(), value == null ? 0 : value.length);
      Mark mark = claim.mark();
      Verdict verdict =
          seen.isEmpty() || mark == null
              ? Verdict.CAPTURED
              : verdicts.computeIfAbsent(
                  mark, same -> origins.of(claim.key().given()).note(seen, same));
      long tie = verdict == Verdict.CAPTURED ? Entry.ANY_ORIGIN : ConnectionOrigin.digestOf(seen);
      Optional<UnvouchedReason> doubt = doubt(claim, verdict);
      if (verdict == Verdict.ELSEWHERE) {
        cache.tally().foreignLoads.increment();
      } else if (claim.lease() != null) {
        doubt.ifPresent(cache.unvouched()::note);
      }
      Entry.Header header =
          new Entry.Header(
              doubt.isPresent() ? Mark.unvouched(claim.generation()) : claim.generation(),
              startedAt,
              loadMillis,
              doubt.isPresent()
                  ? cache.rules().unvouchedExpiry(value == null)
                  : cache.rules().expiry(value == null),
              tie);
      Entry entry = Entry.of(header, value, cache.tuning().compressAboveBytes());
      answers.add(Answer.loaded(entry, startTick, verdict == Verdict.ELSEWHERE));
    }
    return answers;
  }

  /** Readers who may never fill must still be able to show that their connections were mended. */
  private Loaded callLoader(List<Claim<K>> batch) throws Exception {
    try {
      return loader.load(batch.stream().map(Claim::key).toList());
    } catch (Errand.Declined declined) {
      Mark mark = batch.get(0).mark();
      if (mark != null
          && batch.get(0).key().given() instanceof Errand errand
          && origins.of(errand).isElsewhere()) {
        Set<ConnectionOrigin> seen = declined.isUntried() ? errand.probe().get() : errand.origins();
        if (!seen.isEmpty()) {
          origins.of(errand).note(seen, mark);
        }
      }
      throw declined;
    }
  }

  private static Optional<UnvouchedReason> doubt(Claim<?> claim, Verdict verdict) {
    Optional<UnvouchedReason> given =
        claim.key().given() instanceof Errand errand ? errand.unvouchedReason() : Optional.empty();
    return given.isPresent() || verdict == Verdict.CAPTURED
        ? given
        : Optional.of(UnvouchedReason.UNKNOWN_ORIGIN);
  }

  static void requireWithinLimit(String cache, long valueBytes) {
    if (valueBytes > Entry.LARGEST_VALUE_BYTES) {
      throw new LoadFailedException(
          cache, "a value is larger than the limit of 64 MiB. Cache it in parts.", null);
    }
  }
}
