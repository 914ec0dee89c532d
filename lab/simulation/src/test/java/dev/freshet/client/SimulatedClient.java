package dev.freshet.client;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;

/** A real client, on the simulation's shards. */
public final class SimulatedClient {
  private SimulatedClient() {}

  public static Freshet of(Deployment deployment, Shards shards) {
    return new Freshet(deployment, shards, shards.time());
  }
}
