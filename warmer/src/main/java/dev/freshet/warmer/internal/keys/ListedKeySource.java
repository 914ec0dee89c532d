package dev.freshet.warmer.internal.keys;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.key.KeyShape;
import dev.freshet.warmer.WarmingException;
import dev.freshet.warmer.internal.job.PacedBatchLoader;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;

/** The keys that an application passed to the warmer. */
public record ListedKeySource<K>(Iterable<? extends K> keys) implements KeySource<K> {
  @Override
  public long estimate(KeyShape shape) {
    return keys instanceof Collection<?> all ? all.size() : 0;
  }

  @Override
  public void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPageConsumer<K> pages)
      throws InterruptedException {
    Iterator<? extends K> remaining = callApplication(keys::iterator);
    for (List<K> page = nextPage(remaining); !page.isEmpty(); page = nextPage(remaining)) {
      pages.accept(page, "");
    }
  }

  private List<K> nextPage(Iterator<? extends K> remaining) {
    List<K> page = new ArrayList<>();
    while (page.size() < DatabaseKeyScan.PAGE_KEYS && callApplication(remaining::hasNext)) {
      page.add(callApplication(() -> requireNonNull(remaining.next())));
    }
    return page;
  }

  /**
   * Calls the application's code. If the code throws, the new message names only the exception's
   * class, because the original message may quote a row.
   */
  private static <T> T callApplication(Supplier<T> call) {
    try {
      return call.get();
    } catch (RuntimeException e) {
      throw new WarmingException("listing the keys threw " + e.getClass().getName(), e);
    }
  }
}
