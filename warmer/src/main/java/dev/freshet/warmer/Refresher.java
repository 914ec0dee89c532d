package dev.freshet.warmer;

import dev.freshet.client.internal.Warmable;
import dev.freshet.core.entry.Refreshes;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.settings.Fingerprint;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;

/** Reloads the keys that the invalidator offers. Processes share them, and need no lock. */
final class Refresher<K> implements Rota.Chore {
  private static final Duration POLL = Duration.ofMillis(20);
  private static final int MOST_AT_ONCE = 1_000;

  private final Warmable<K> cache;
  private final Fingerprint fingerprint;
  private final Refreshes waiting;
  private final Feeder<K> feeder;

  Refresher(Warmable<K> cache, OptionalInt rate) {
    this.cache = cache;
    this.fingerprint = cache.settings().fingerprint();
    this.waiting = new Refreshes(cache.shards(), fingerprint);
    this.feeder = new Feeder<>(cache, rate, 0, progress -> {});
  }

  @Override
  public Duration pause() {
    return POLL;
  }

  @Override
  public void step() throws InterruptedException {
    List<EntryName> names = waiting.take(MOST_AT_ONCE).join();
    if (names.isEmpty()) {
      return;
    }
    // Any shard's mark tells the shape, and that of the first key has just been answering.
    Mark mark =
        cache
            .shards()
            .ask(cache.shards().keyOf(names.get(0)), link -> Mark.read(link, fingerprint))
            .join();
    if (mark.coverage() != null) {
      feeder.feed(
          feeder.keysOf(mark.coverage().shape(), names.stream().map(EntryName::parts).toList()),
          Rest::take);
    }
  }

  @Override
  public String toString() {
    return "refresh of cache '" + fingerprint.cache() + "'";
  }
}
