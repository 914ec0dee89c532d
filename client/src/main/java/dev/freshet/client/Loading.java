package dev.freshet.client;

import dev.freshet.client.internal.Errand;
import dev.freshet.client.internal.UnvouchedReason;
import dev.freshet.core.Time;
import dev.freshet.core.entry.Entry;
import dev.freshet.core.mark.Mark;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns claims into entries, by one opened cache's loader and under the cache's cap. */
final class Loading<K> {
  private final CacheState cache;
  private final Encoded<K> loader;
  private final boolean takesMany;

  /** A loader whose values are already bytes. */
  interface Encoded<K> {
    /** Returns a value for each key, in order; null for "no such row". */
    List<byte @Nullable []> load(List<Key<K>> keys) throws Exception;
  }

  /** Unless the loader takes many keys, it is only ever given one. */
  Loading(CacheState cache, Encoded<K> loader, boolean takesMany) {
    this.cache = cache;
    this.loader = loader;
    this.takesMany = takesMany;
  }

  boolean takesMany() {
    return takesMany;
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
    long startedAt = time.now();
    long startTick = time.tick();
    List<byte @Nullable []> values = loader.load(batch.stream().map(Claim::key).toList());
    long loadMillis = time.since(startTick).toMillis();
    List<Answer> answers = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      byte[] value = values.get(i);
      requireWithinLimit(cache.name(), value == null ? 0 : value.length);
      Claim<K> claim = batch.get(i);
      Optional<UnvouchedReason> doubt =
          claim.key().given() instanceof Errand errand
              ? errand.unvouchedReason()
              : Optional.empty();
      doubt.ifPresent(cache.unvouched()::note);
      Entry.Header header =
          doubt.isPresent()
              ? new Entry.Header(
                  Mark.unvouched(claim.generation()),
                  startedAt,
                  loadMillis,
                  cache.rules().unvouchedExpiry(value == null))
              : new Entry.Header(
                  claim.generation(), startedAt, loadMillis, cache.rules().expiry(value == null));
      answers.add(
          Answer.loaded(Entry.of(header, value, cache.tuning().compressAboveBytes()), startTick));
    }
    return answers;
  }

  static void requireWithinLimit(String cache, long valueBytes) {
    if (valueBytes > Entry.LARGEST_VALUE_BYTES) {
      throw new LoadFailedException(
          cache, "a value is larger than the limit of 64 MiB. Cache it in parts.", null);
    }
  }
}
