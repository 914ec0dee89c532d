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

/** The keys that an application lists. */
public record ListedKeySource<K>(Iterable<? extends K> keys) implements KeySource<K> {
  @Override
  public long estimate(KeyShape shape) {
    return keys instanceof Collection<?> all ? all.size() : 0;
  }

  @Override
  public void forEachPage(
      KeyShape shape, String cursor, PacedBatchLoader<K> batchLoader, KeyPages<K> pages)
      throws InterruptedException {
    Iterator<? extends K> rest = ask(keys::iterator);
    for (List<K> page = nextPage(rest); !page.isEmpty(); page = nextPage(rest)) {
      pages.accept(page, "");
    }
  }

  private List<K> nextPage(Iterator<? extends K> rest) {
    List<K> page = new ArrayList<>();
    while (page.size() < DatabaseKeyScan.PAGE_KEYS && ask(rest::hasNext)) {
      page.add(ask(() -> requireNonNull(rest.next())));
    }
    return page;
  }

  /** The message of an application's exception may quote a row. */
  private static <T> T ask(Supplier<T> question) {
    try {
      return question.get();
    } catch (RuntimeException e) {
      throw new WarmingException("listing the keys threw " + e.getClass().getName(), e);
    }
  }
}
