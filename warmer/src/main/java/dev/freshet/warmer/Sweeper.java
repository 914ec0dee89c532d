package dev.freshet.warmer;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;

/** Runs the sweep for entries without a TTL. It is for the server, and not API. */
public final class Sweeper implements AutoCloseable {
  private final Rota rota = new Rota("sweeper", 1);

  /** Starts at once. */
  public Sweeper(Deployment deployment, Shards shards) {
    rota.add(new Runner(shards, new SweepJob(deployment, shards)));
    rota.start();
  }

  @Override
  public void close() {
    rota.close();
  }
}
