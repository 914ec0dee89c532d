package dev.freshet.client.internal.load;

import dev.freshet.client.LoadFailedException;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.client.internal.key.KeyEncoder;
import dev.freshet.client.internal.origin.ReaderOrigins;
import dev.freshet.client.internal.state.CacheState;
import dev.freshet.client.internal.origin.OriginVerifier.OriginVerdict;
import dev.freshet.client.internal.Errand;
import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.core.TimeSource;
import dev.freshet.core.entry.CacheEntry;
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
public final class EntryLoader<K> {
  private final CacheState cache;
  private final EncodedLoader<K> loader;
  private final boolean takesMany;
  private final ReaderOrigins origins;

  /** A loader whose values are already bytes. */
  public interface EncodedLoader<K> {
    LoadedValues load(List<EncodedKey<K>> keys) throws Exception;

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
  public record LoadedValues(List<byte @Nullable []> values, Set<ConnectionOrigin> origins) {}

  /** Unless the loader takes many keys, it is only ever given one. */
  public EntryLoader(CacheState cache, KeyEncoder<K> keys, EncodedLoader<K> loader, boolean takesMany) {
    this.cache = cache;
    this.loader = loader;
    this.takesMany = takesMany;
    this.origins = new ReaderOrigins(cache, loader.probe(), keys.areErrands());
  }

  public boolean takesMany() {
    return takesMany;
  }

  public ReaderOrigins origins() {
    return origins;
  }

  /** Returns an answer for each claim, in order. Keys that are loaded together fail together. */
  public List<CompletableFuture<ReadResult>> load(List<LoadClaim<K>> claims) {
    List<CompletableFuture<ReadResult>> answers = new ArrayList<>();
    int together = takesMany ? claims.size() : 1;
    for (int from = 0; from < claims.size(); from += together) {
      List<LoadClaim<K>> batch = claims.subList(from, from + together);
      CompletableFuture<List<ReadResult>> load = cache.loadExecutor().submit(() -> run(batch));
      IntStream.range(0, together).forEach(i -> answers.add(load.thenApply(all -> all.get(i))));
    }
    return answers;
  }

  private List<ReadResult> run(List<LoadClaim<K>> batch) throws Exception {
    TimeSource time = cache.time();
    long shownAtStart = time.now();
    long startTick = time.tick();
    LoadedValues loaded = callLoader(batch);
    long loadMillis = time.since(startTick).toMillis();
    long startedAt = cache.freshness().startOfLoad(shownAtStart, startTick);
    Set<ConnectionOrigin> seen = loaded.origins();
    Map<Mark, OriginVerdict> verdicts = new HashMap<>();
    List<ReadResult> answers = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      LoadClaim<K> claim = batch.get(i);
      byte[] value = loaded.values().get(i);
      requireWithinLimit(cache.name(), value == null ? 0 : value.length);
      Mark mark = claim.mark();
      OriginVerdict verdict =
          seen.isEmpty() || mark == null
              ? OriginVerdict.CAPTURED
              : verdicts.computeIfAbsent(
                  mark, same -> origins.of(claim.key().given()).note(seen, same));
      long tie = verdict == OriginVerdict.CAPTURED ? CacheEntry.ANY_ORIGIN : ConnectionOrigin.digestOf(seen);
      Optional<UnvouchedReason> doubt = doubt(claim, verdict);
      if (verdict == OriginVerdict.ELSEWHERE) {
        cache.stats().foreignLoads.increment();
      } else if (claim.lease() != null) {
        doubt.ifPresent(cache.unvouched()::note);
      }
      CacheEntry.Header header =
          new CacheEntry.Header(
              doubt.isPresent() ? Mark.unvouched(claim.generation()) : claim.generation(),
              startedAt,
              loadMillis,
              doubt.isPresent()
                  ? cache.freshness().unvouchedExpiry(value == null)
                  : cache.freshness().expiry(value == null),
              tie);
      CacheEntry entry = CacheEntry.of(header, value, cache.tuning().compressAboveBytes());
      answers.add(ReadResult.loaded(entry, startTick, verdict == OriginVerdict.ELSEWHERE));
    }
    return answers;
  }

  /** Readers who may never fill must still be able to show that their connections were mended. */
  private LoadedValues callLoader(List<LoadClaim<K>> batch) throws Exception {
    try {
      return loader.load(batch.stream().map(LoadClaim::key).toList());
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

  private static Optional<UnvouchedReason> doubt(LoadClaim<?> claim, OriginVerdict verdict) {
    Optional<UnvouchedReason> given =
        claim.key().given() instanceof Errand errand ? errand.unvouchedReason() : Optional.empty();
    return given.isPresent() || verdict == OriginVerdict.CAPTURED
        ? given
        : Optional.of(UnvouchedReason.UNKNOWN_ORIGIN);
  }

  public static void requireWithinLimit(String cache, long valueBytes) {
    if (valueBytes > CacheEntry.LARGEST_VALUE_BYTES) {
      throw new LoadFailedException(
          cache, "a value is larger than the limit of 64 MiB. Cache it in parts.", null);
    }
  }
}
