package dev.freshet.client;

import dev.freshet.core.Time;
import dev.freshet.core.settings.Deployment;

/** Opens a client whose clock a fault can set, which the client's API does not allow. */
public final class SkewedClient {
  private SkewedClient() {}

  /** Like {@link Freshet#connect(Path)}. */
  public static Freshet connect(Deployment deployment, Time time) {
    return new Freshet(deployment, time);
  }
}
