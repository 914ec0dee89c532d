package dev.freshet.client;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;

/** A real client, on the simulation's shards. */
public final class SimulatedClient {
  private SimulatedClient() {}

  public static Freshet of(DeploymentSettings deployment, ShardRouter shards) {
    return new Freshet(deployment, shards, shards.time());
  }
}
