package dev.freshet.cdc;

import dev.freshet.cdc.database.Capture;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.core.Time;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Checkpoint;
import dev.freshet.topics.Checkpoints;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.Role;
import dev.freshet.topics.Topics;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The role that reads the database's log. One instance leads, and the others stand by. The leader's
 * own thread commits beats; the log reader's thread drives the {@link Relay}. All its state is the
 * checkpoint in Kafka and its place in the log.
 *
 * <p>A leader that fails steps down, since another may reach what it cannot.
 */
public final class CdcConsumer extends Role {
  private static final Logger log = LoggerFactory.getLogger(CdcConsumer.class);

  private final CapturedDatabase database;
  private final Topics topics;
  private final LagLimit limit;
  private final Setbacks setbacks = new Setbacks();

  /** Connects to nothing until it is started. */
  public CdcConsumer(CapturedDatabase database, Topics topics, LagLimit limit) {
    this.database = database;
    this.topics = topics;
    this.limit = limit;
  }

  @Override
  protected String serviceName() {
    return "cdc-consumer";
  }

  @Override
  protected void runOnce() throws Exception {
    topics.admin().provide();
    try (Candidacy candidacy = new Candidacy(topics)) {
      standBy(candidacy);
      while (leads(candidacy)) {
        lead(candidacy);
      }
    } catch (LogReader.Failed e) {
      setbacks.noteUnreadableRun();
      throw e;
    }
  }

  private void standBy(Candidacy candidacy) {

    while (isRunning() && !leads(candidacy)) {
      if (candidacy.poll(Deployment.BEAT) == Candidacy.Standing.STANDBY) {
        setbacks.noteAnotherLeader();
        working();
      }
    }
  }

  private boolean leads(Candidacy candidacy) {
    Candidacy.Standing standing = candidacy.poll(Duration.ZERO);
    return isRunning()
        && (standing == Candidacy.Standing.LEADER || standing == Candidacy.Standing.UNELECTED);
  }

  private void lead(Candidacy candidacy) throws Exception {
    // The order matters: once the outlet is open, no earlier leader can write a later checkpoint.
    try (Capture capture =
            database.open(candidacy.poll(Duration.ZERO) == Candidacy.Standing.LEADER);
        Outlet outlet = Outlet.open(topics)) {
      Optional<Checkpoint> checkpoint;
      try (Checkpoints checkpoints = new Checkpoints(topics)) {
        checkpoint = checkpoints.last();
      }
      boolean skipsBacklog = setbacks.skipsFrom(checkpoint.map(Checkpoint::beat));
      Beats beats = new Beats();
      Publisher publisher = new Publisher(topics, topics.admin().partitions(), outlet, checkpoint);
      Relay relay = new Relay(capture, checkpoint, beats, publisher, Time.SYSTEM);
      // The last two free the log reader's thread if it is waiting at the gate or for Kafka.
      try (LogReader reader = capture.read(skipsBacklog, relay::handle);
          Outlet closedEarly = outlet;
          Relay closedFirst = relay) {
        try {
          beat(candidacy, capture, beats, reader, relay);
        } catch (Exception e) {
          // A standby need not wait while silent connections are closed.
          candidacy.close();
          throw e;
        }
      }
    }
  }

  /** Returns when it no longer leads, or is too far behind. */
  private void beat(
      Candidacy candidacy, Capture capture, Beats beats, LogReader reader, Relay relay)
      throws Exception {
    Lag lag = new Lag();
    while (leads(candidacy)) {
      reader.requireAlive();
      if (relay.publishedBeat() > 0) {
        working();
      }
      boolean waiting = relay.isWaiting() || capture.isBeatHeld();
      if (limit.isPassedBy(lag.after(beats.issued(), relay.publishedBeat(), waiting))) {
        log.warn(
            "The cdc-consumer is further behind than max-lag; skipping to the end of the log, with"
                + " a flush");
        setbacks.noteOverdueRun();
        return;
      }
      capture.commitBeat(beats.next(System.currentTimeMillis()));
      rest(Deployment.BEAT);
    }
  }
}
