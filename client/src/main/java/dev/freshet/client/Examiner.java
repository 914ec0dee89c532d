package dev.freshet.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.freshet.client.internal.Auditable;
import dev.freshet.core.entry.Entry;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Reads entries and loads keys for an auditor, just as a reader's client would. */
record Examiner<K>(CacheState cache, Backend backend, Keys<K> keys, Answers<K> uncached)
    implements Auditable<K> {

  @Override
  public CompletableFuture<Seen> look(K key) {
    return completedFuture(key).thenCompose(given -> sight(keys.guess(given)));
  }

  @Override
  public CompletableFuture<Optional<Entry>> whole(K key, Entry manifest) {
    return backend.chunks().join(keys.guess(key).place().stem(), manifest);
  }

  @Override
  public CompletableFuture<List<Entry>> load(List<K> given) {
    return uncached
        .readAll(given, cache.rules().ownLoad())
        .thenApply(answers -> answers.stream().map(Answer::entry).toList());
  }

  /** The mark may be a beat old, as a reader's may. */
  private CompletableFuture<Seen> sight(Key<K> key) {
    return backend
        .shards()
        .ask(
            key.redisKey(),
            link -> Sighting.after(cache.marks().recent(link), link, key.place(), null))
        .thenCompose(
            sighting -> {
              Key<K> confirmed = keys.confirm(key, sighting.mark());
              return confirmed == key ? completedFuture(judge(key, sighting)) : sight(confirmed);
            });
  }

  private Seen judge(Key<K> key, Sighting sighting) {
    return new Seen(
        Optional.ofNullable(cache.rules().judge(sighting, key.shape(), Need.OF_ANY_AGE))
            .map(Answer::entry)
            // It ends with the bound whatever it holds, so it cannot be stuck.
            .filter(entry -> entry.origin() == Entry.ANY_ORIGIN)
            .filter(entry -> !sighting.mark().isUnvouched(entry.header().generation())),
        Optional.ofNullable(sighting.mark().coverage()).map(cache.rules()::asOf).orElse(0L));
  }
}
