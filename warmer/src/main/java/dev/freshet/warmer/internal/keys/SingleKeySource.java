package dev.freshet.warmer.internal.keys;

import dev.freshet.core.key.KeyShape;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import java.util.List;

/** The only key of a cache that holds a single value. The key has no parts. */
record SingleKeySource<K>() implements KeySource<K> {
  @Override
  public long estimate(KeyShape shape) {
    return 1;
  }

  @Override
  public void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPageConsumer<K> pages)
      throws InterruptedException {
    pages.accept(batchLoader.keysOf(shape, List.of(List.of())), "");
  }
}
