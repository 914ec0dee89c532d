package dev.freshet.warmer;

import dev.freshet.core.key.KeyShape;
import java.util.List;

/** The key of a cache of one value. */
record OnlyKey<K>() implements KeySource<K> {
  @Override
  public long estimate(KeyShape shape) {
    return 1;
  }

  @Override
  public void forEachPage(KeyShape shape, String cursor, Feeder<K> feeder, Pages<K> pages)
      throws InterruptedException {
    pages.accept(feeder.keysOf(shape, List.of(List.of())), "");
  }
}
