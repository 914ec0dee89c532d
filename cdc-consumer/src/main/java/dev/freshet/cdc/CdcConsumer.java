package dev.freshet.cdc;

import dev.freshet.cdc.database.CaptureSession;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.core.TimeSource;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.CdcCheckpoint;
import dev.freshet.topics.CheckpointReader;
import dev.freshet.topics.DeploymentTopics;
import dev.freshet.topics.LagLimit;
import dev.freshet.topics.PipelineRole;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The role that reads the database's log. One instance leads, and the others stand by. The leader's
 * own thread commits beats; the log reader's thread drives the {@link LogEventProcessor}. All its
 * state is the checkpoint in Kafka and its place in the log.
 *
 * <p>A leader that fails steps down, since another may reach what it cannot.
 */
public final class CdcConsumer extends PipelineRole {
  private static final Logger log = LoggerFactory.getLogger(CdcConsumer.class);

  private final CapturedDatabase database;
  private final DeploymentTopics topics;
  private final LagLimit limit;
  private final BacklogSkipPolicy skipPolicy = new BacklogSkipPolicy();

  /** Connects to nothing until it is started. */
  public CdcConsumer(CapturedDatabase database, DeploymentTopics topics, LagLimit limit) {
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
    try (LeaderElection election = new LeaderElection(topics)) {
      standBy(election);
      while (leads(election)) {
        lead(election);
      }
    } catch (LogReader.LogReadException e) {
      skipPolicy.noteUnreadableRun();
      throw e;
    }
  }

  private void standBy(LeaderElection election) {

    while (isRunning() && !leads(election)) {
      if (election.poll(DeploymentSettings.BEAT) == LeaderElection.LeadershipListener.STANDBY) {
        skipPolicy.noteAnotherLeader();
        working();
      }
    }
  }

  private boolean leads(LeaderElection election) {
    LeaderElection.LeadershipListener standing = election.poll(Duration.ZERO);
    return isRunning()
        && (standing == LeaderElection.LeadershipListener.LEADER
            || standing == LeaderElection.LeadershipListener.UNELECTED);
  }

  private void lead(LeaderElection election) throws Exception {
    // The order matters: once the outlet is open, no earlier leader can write a later checkpoint.
    try (CaptureSession capture =
            database.open(
                election.poll(Duration.ZERO) == LeaderElection.LeadershipListener.LEADER);
        FencedProducer outlet = FencedProducer.open(topics)) {
      Optional<CdcCheckpoint> checkpoint;
      try (CheckpointReader checkpoints = new CheckpointReader(topics)) {
        checkpoint = checkpoints.last();
      }
      boolean skipsBacklog = skipPolicy.skipsFrom(checkpoint.map(CdcCheckpoint::beat));
      BeatTextCodec beats = new BeatTextCodec();
      InvalidationPublisher publisher =
          new InvalidationPublisher(topics, topics.admin().partitions(), outlet, checkpoint);
      LogEventProcessor processor =
          new LogEventProcessor(capture, checkpoint, beats, publisher, TimeSource.SYSTEM);
      // The last two free the log reader's thread if it is waiting at the gate or for Kafka.
      try (LogReader reader = capture.read(skipsBacklog, processor::handle);
          FencedProducer closedEarly = outlet;
          LogEventProcessor closedFirst = processor) {
        try {
          beat(election, capture, beats, reader, processor);
        } catch (Exception e) {
          // A standby need not wait while silent connections are closed.
          election.close();
          throw e;
        }
      }
    }
  }

  /** Returns when it no longer leads, or is too far behind. */
  private void beat(
      LeaderElection election,
      CaptureSession capture,
      BeatTextCodec beats,
      LogReader reader,
      LogEventProcessor processor)
      throws Exception {
    LogLagTracker lag = new LogLagTracker();
    while (leads(election)) {
      reader.requireAlive();
      if (processor.publishedBeat() > 0) {
        working();
      }
      boolean waiting = processor.isWaiting() || capture.isBeatHeld();
      if (limit.isPassedBy(lag.after(beats.issued(), processor.publishedBeat(), waiting))) {
        log.warn(
            "The cdc-consumer is further behind than max-lag; skipping to the end of the log, with"
                + " a flush");
        skipPolicy.noteOverdueRun();
        return;
      }
      capture.commitBeat(beats.next(System.currentTimeMillis()));
      rest(DeploymentSettings.BEAT);
    }
  }
}
