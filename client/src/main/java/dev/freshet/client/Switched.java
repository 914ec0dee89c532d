package dev.freshet.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Sends each read the way that its cache's mode says. Invalidations go to Redis in every mode, so
 * that a cache is right when it is switched on again.
 */
record Switched<K>(Switch position, Tally tally, Answers<K> cached, Answers<K> uncached)
    implements Answers<K> {

  @Override
  public CompletableFuture<Answer> read(K key, Need need) {
    return position.heard().isDone() && position.mode().servesCached()
        ? cached.read(key, need)
        : readAll(List.of(key), need).thenApply(answers -> answers.get(0));
  }

  /** A process's first reads wait to hear the mode, or each start would cut a trial short. */
  @Override
  public CompletableFuture<List<Answer>> readAll(List<K> keys, Need need) {
    return position
        .heard()
        .thenCompose(
            heard ->
                switch (position.mode()) {
                  case ON, SERVE_STALE -> cached.readAll(keys, need);
                  case OFF -> uncached.readAll(keys, need);
                  case SHADOW ->
                      cached.readAll(keys, need).thenCompose(found -> shadow(keys, found, need));
                });
  }

  @Override
  public CompletableFuture<Void> invalidate(K key) {
    return cached.invalidate(key);
  }

  @Override
  public CompletableFuture<?> invalidateAll() {
    return cached.invalidateAll();
  }

  @Override
  public CompletableFuture<?> written(K key) {
    return cached.written(key);
  }

  /** Replaces every answer but those of a load that began after the read did. */
  private CompletableFuture<List<Answer>> shadow(List<K> keys, List<Answer> found, Need need) {
    Need ownLoad = Need.strictly(Long.MAX_VALUE, need.startTick());
    List<K> again =
        IntStream.range(0, keys.size())
            .filter(i -> !ownLoad.isMetBy(found.get(i)))
            .mapToObj(keys::get)
            .toList();
    return uncached
        .readAll(again, need)
        .thenApply(List::iterator)
        .thenApply(
            loaded ->
                found.stream()
                    .map(each -> ownLoad.isMetBy(each) ? each : compare(each, loaded.next()))
                    .toList());
  }

  private Answer compare(Answer found, Answer loaded) {
    if (found.source() != Source.LOADER) {
      (found.entry().holdsTheSameAs(loaded.entry()) ? tally.shadowMatches : tally.shadowMismatches)
          .increment();
    }
    return loaded;
  }
}
