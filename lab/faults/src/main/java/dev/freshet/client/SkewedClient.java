package dev.freshet.client;

import dev.freshet.core.TimeSource;
import dev.freshet.core.settings.DeploymentSettings;

/**
 * Opens a client on a clock that a fault can skew. The public API takes no clock, so this class is
 * in the client's package.
 */
public final class SkewedClient {
  private SkewedClient() {}

  /** Like {@link Freshet#connect(Path)}. */
  public static Freshet connect(DeploymentSettings deployment, TimeSource time) {
    return new Freshet(deployment, time);
  }
}
