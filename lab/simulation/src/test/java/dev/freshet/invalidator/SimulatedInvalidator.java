package dev.freshet.invalidator;

import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.simulation.SimulatedKafka;
import dev.freshet.simulation.SimulatedWorld;
import dev.freshet.topics.LagLimit;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * An invalidator that can crash and freeze. Each of its runs uses the real {@link
 * InvalidationConsumer}, {@link ShardDispatcher} and {@link ShardSupervisor}s.
 */
public final class SimulatedInvalidator {
  private static final LagLimit LIMIT = new LagLimit(Optional.of(Duration.ofMillis(200)));

  private final SimulatedWorld world;
  private final Supplier<ShardDispatcher> start;
  private ShardDispatcher dispatcher;
  private long downUntil;

  public SimulatedInvalidator(
      DeploymentSettings deployment,
      SimulatedWorld world,
      SimulatedKafka broker,
      Supplier<ShardRouter> connect) {
    this.world = world;
    this.start =
        () -> {
          ShardRouter shards = connect.get();
          InvalidationConsumer consumer =
              new InvalidationConsumer(
                  broker.new Receiver(),
                  SimulatedKafka.TOPICS.invalidations(),
                  LIMIT,
                  shards.time());
          return new ShardDispatcher(deployment, consumer, shards, letter -> {});
        };
    world.repeat(() -> world.randomDuration(20), this::step);
  }

  /** Drops all of the invalidator's state. A step that is in progress still runs to its end. */
  public void crash(Duration downtime) {
    dispatcher = null;
    freeze(downtime);
  }

  public void freeze(Duration time) {
    downUntil = world.nanos() + time.toNanos();
  }

  private void step() {
    if (world.nanos() >= downUntil) {
      dispatcher = dispatcher == null ? start.get() : dispatcher;
      dispatcher.step();
    }
  }
}
