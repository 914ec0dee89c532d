package dev.freshet.cdc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.cdc.database.LogEvent;
import dev.freshet.core.Time;
import dev.freshet.core.settings.Deployment;
import dev.freshet.simulation.Broker;
import dev.freshet.simulation.Database;
import dev.freshet.simulation.World;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.apache.kafka.common.KafkaException;

/** Runs of the real relay, gate and publisher, one after another. */
public final class SimulatedCdcConsumer {
  private final World world;
  private final Database database;
  private final Broker broker;
  private final Time time;
  private Beats beats;
  private Broker.Sender sender;
  private Relay relay;
  private int position;
  private long downUntil;
  private Duration hang;

  public SimulatedCdcConsumer(World world, Database database, Broker broker, Time time) {
    this.world = world;
    this.database = database;
    this.broker = broker;
    this.time = time;
    world.every(() -> Deployment.BEAT, this::beat);
    world.every(() -> world.upTo(20), this::step);
  }

  /** Ends the run, wherever it is. */
  public void crash(Duration downtime) {
    downUntil = world.nanos() + downtime.toNanos();
    if (relay != null) {
      sender.fail();
      relay.close();
      relay = null;
    }
  }

  /** Another run takes over. This one wakes later, unfenced, and relays what it had read. */
  public void hang(Duration time) {
    hang = time;
  }

  private void beat() {
    if (relay != null) {
      database.commitBeat(beats.next(time.now()));
    }
  }

  private void step() {
    if (hang != null && relay != null) {
      Relay deposed = relay;
      List<LogEvent> read = List.copyOf(database.log().subList(position, database.log().size()));
      world.in(hang, () -> handle(deposed, read));
      relay = null;
      hang = null;
    }
    try {
      if (relay == null && world.nanos() >= downUntil) {
        start();
      } else if (relay != null && position < database.log().size()) {
        int from = position;
        position = Math.min(database.log().size(), from + 1 + world.below(8));
        handle(relay, List.copyOf(database.log().subList(from, position)));
      }
    } catch (KafkaException | CancellationException crashed) {
      assertThat(relay).isNull();
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  private void start() throws SQLException {
    beats = new Beats();
    sender = broker.new Sender();
    position = database.slot();
    Publisher publisher =
        new Publisher(
            Broker.TOPICS, Broker.PARTITIONS, new Outlet(sender, false), broker.checkpoint());
    relay = new Relay(database, broker.checkpoint(), beats, publisher, time);
    beat();
  }

  private static void handle(Relay relay, List<LogEvent> events) {
    try {
      relay.handle(events);
    } catch (SQLException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
