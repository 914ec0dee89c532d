package dev.freshet.invalidator;

import dev.freshet.core.redis.Shards;
import dev.freshet.core.settings.Deployment;
import dev.freshet.simulation.Broker;
import dev.freshet.simulation.World;
import dev.freshet.topics.LagLimit;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** Runs of the real feed, dispatcher and lanes, one after another. */
public final class SimulatedInvalidator {
  private static final LagLimit LIMIT = new LagLimit(Optional.of(Duration.ofMillis(200)));

  private final World world;
  private final Supplier<Dispatcher> start;
  private Dispatcher dispatcher;
  private long downUntil;

  public SimulatedInvalidator(
      Deployment deployment, World world, Broker broker, Supplier<Shards> connect) {
    this.world = world;
    this.start =
        () -> {
          Shards shards = connect.get();
          Feed feed =
              new Feed(broker.new Receiver(), Broker.TOPICS.invalidations(), LIMIT, shards.time());
          return new Dispatcher(deployment, feed, shards, letter -> {});
        };
    world.every(() -> world.upTo(20), this::step);
  }

  /** It forgets all, once its step has ended. */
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
