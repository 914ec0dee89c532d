package dev.freshet.client;

import dev.freshet.core.TimeSource;
import dev.freshet.core.settings.DeploymentSettings;

/** Opens a client whose clock a fault can set, which the client's API does not allow. */
public final class SkewedClient {
  private SkewedClient() {}

  /** Like {@link Freshet#connect(Path)}. */
  public static Freshet connect(DeploymentSettings deployment, TimeSource time) {
    return new Freshet(deployment, time);
  }
}
