package dev.freshet.benchmarks.peers;

import dev.freshet.client.Codec;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Freshet;
import dev.freshet.client.FreshetMetrics;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;

/** Freshet through its public API, with the pipeline running and the default bound. */
final class FreshetReader implements PeerReader {
  private final Freshet freshet;
  private final FreshCache<Integer, String> cache;

  FreshetReader(PeerSetup setup, String cacheName) {
    freshet = Freshet.connect(setup.settings());
    cache = freshet.cache(cacheName, Integer.class, Codec.string()).loadWith(setup.loader()::apply);
  }

  FreshetReader metered() {
    new FreshetMetrics(freshet).bindTo(new SimpleMeterRegistry());
    return this;
  }

  @Override
  public String get(Integer id) {
    return cache.get(id).orElseThrow();
  }

  @Override
  public void evict(Integer id) {
    // Freshet's pipeline invalidates the key.
  }

  @Override
  public void close() {
    freshet.close();
  }
}
