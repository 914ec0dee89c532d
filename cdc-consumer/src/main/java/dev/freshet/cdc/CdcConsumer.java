package dev.freshet.cdc;

import dev.freshet.cdc.database.Capture;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Checkpoint;
import dev.freshet.topics.Checkpoints;
import dev.freshet.topics.Role;
import dev.freshet.topics.Topics;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The role that reads the database's log. Its own thread commits beats; the log reader's thread
 * drives the {@link Relay}. All its state is the checkpoint in Kafka and its place in the log.
 */
public final class CdcConsumer extends Role {
  private static final Logger log = LoggerFactory.getLogger(CdcConsumer.class);

  /** After this many runs in a row in which the log could not be read, the backlog is given up. */
  private static final int MOST_UNREADABLE_RUNS = 3;

  private final CapturedDatabase database;
  private final Topics topics;
  private int unreadableRuns;

  /** Connects to nothing until it is started. */
  public CdcConsumer(CapturedDatabase database, Topics topics) {
    this.database = database;
    this.topics = topics;
  }

  @Override
  protected String serviceName() {
    return "cdc-consumer";
  }

  @Override
  protected void runOnce() throws Exception {
    topics.admin().provide();
    boolean skipBacklog = unreadableRuns >= MOST_UNREADABLE_RUNS;
    if (skipBacklog) {
      log.warn(
          "The log could not be read {} times in a row; skipping to its end, with a flush. `freshet"
              + " check` may name the cause.",
          unreadableRuns);
      unreadableRuns = 0;
    }
    try (Capture capture = database.open()) {
      Optional<Checkpoint> checkpoint;
      try (Checkpoints checkpoints = new Checkpoints(topics)) {
        checkpoint = checkpoints.last();
      }
      try (Publisher publisher = new Publisher(topics, checkpoint)) {
        Beats beats = new Beats();
        Relay relay = new Relay(capture, checkpoint, beats, publisher);
        try (LogReader reader = capture.read(skipBacklog, relay::handle);
            Relay stoppedFirst = relay) {
          beat(capture, beats, reader, relay);
        }
      }
    } catch (LogReader.Failed e) {
      unreadableRuns++;
      throw e;
    }
  }

  private void beat(Capture capture, Beats beats, LogReader reader, Relay relay) throws Exception {
    while (isRunning()) {
      reader.requireAlive();
      if (relay.hasPublishedBeat()) {
        unreadableRuns = 0;
        working();
      }
      capture.commitBeat(beats.next(System.currentTimeMillis()));
      rest(Deployment.BEAT);
    }
  }
}
