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
import java.io.Closeable;
import java.time.Duration;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The server role that reads the database's log, and publishes invalidations, flushes and beats to
 * Kafka. One instance leads, and the others stand by.
 *
 * <p>The leader works in <em>runs</em>. A run has one {@link CaptureSession}, one {@link
 * FencedProducer} and one {@link LogReader}, and ends at its first failure. During a run, the
 * role's own thread commits beats, and the log handler thread drives the {@link LogEventProcessor}.
 * Only the checkpoint in Kafka and the saved position in the database's log outlive a run.
 *
 * <p>A leader that fails steps down, because another instance may be able to reach a server that
 * this instance cannot.
 */
public final class CdcConsumer extends PipelineRole {
  private static final Logger log = LoggerFactory.getLogger(CdcConsumer.class);

  private final CapturedDatabase database;
  private final IsolationPolicy isolation;
  private final DeploymentTopics topics;
  private final LagLimit limit;
  private final BacklogSkipPolicy skipPolicy = new BacklogSkipPolicy();
  private boolean hasLed;

  /** Connects to nothing until it is started. */
  public CdcConsumer(
      CapturedDatabase database,
      DeploymentSettings deployment,
      DeploymentTopics topics,
      LagLimit limit) {
    this.isolation = IsolationPolicy.of(deployment, limit);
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
    topics.admin().ensureTopics();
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
      if (election.poll(DeploymentSettings.BEAT_INTERVAL)
          == LeaderElection.LeadershipState.STANDBY) {
        skipPolicy.noteAnotherLeader();
        markWorking();
      }
    }
  }

  private boolean leads(LeaderElection election) {
    LeaderElection.LeadershipState state = election.poll(Duration.ZERO);
    return isRunning()
        && (state == LeaderElection.LeadershipState.LEADER
            || state == LeaderElection.LeadershipState.UNELECTED);
  }

  /** An embedded broker elects its own cdc-consumer, whatever another machine is running. */
  private boolean mayDepose(LeaderElection election) {
    return election.poll(Duration.ZERO) == LeaderElection.LeadershipState.LEADER
        && !topics.areEmbedded();
  }

  private void lead(LeaderElection election) throws Exception {
    // The order matters: once the producer is open, no earlier leader can write a checkpoint, so
    // the checkpoint that is read next is the latest.
    try (CaptureSession capture = database.open(mayDepose(election));
        FencedProducer producer = FencedProducer.open(topics)) {
      Optional<CdcCheckpoint> checkpoint;
      try (CheckpointReader checkpoints = new CheckpointReader(topics)) {
        checkpoint = checkpoints.last();
      }
      if (!hasLed && checkpoint.isPresent()) {
        skipPolicy.noteEarlierStarts(election.countStartFrom(checkpoint.get().beat()));
      }
      hasLed = true;
      boolean skipsBacklog = skipPolicy.shouldSkipBacklog(checkpoint.map(CdcCheckpoint::beat));
      BeatTextCodec beats = new BeatTextCodec();
      InvalidationPublisher publisher =
          new InvalidationPublisher(topics, topics.admin().partitions(), producer, checkpoint);

      LogEventProcessor processor =
          new LogEventProcessor(
              capture, checkpoint, beats, publisher, isolation, TimeSource.SYSTEM);
      // The processor and the producer are closed before the reader. That releases the log handler
      // thread if it is waiting at the gate or for Kafka.
      try (LogReader reader = capture.read(skipsBacklog, processor::isFlooding, processor::handle);
          FencedProducer closedEarly = producer;
          LogEventProcessor closedFirst = processor) {
        // The log connection goes before all else, because the database may be waiting for that.
        try (Closeable dropped = capture::dropLogConnection) {
          commitBeats(election, capture, beats, reader, processor);
        } catch (Exception e) {
          // Leave the election first, so that a standby need not wait while unresponsive
          // connections are closed.
          election.close();
          throw e;
        }
      }
    }
  }

  /** Commits beats until this instance no longer leads, or lags by more than {@code max-lag}. */
  private void commitBeats(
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
        markWorking();
      }
      boolean waiting = processor.isWaiting() || capture.isBeatHeld();
      if (limit.isExceededBy(lag.update(beats.issued(), processor.publishedBeat(), waiting))) {
        log.warn(
            "The cdc-consumer is further behind than max-lag; skipping to the end of the log, with"
                + " a flush");
        skipPolicy.noteMaxLagExceeded();
        return;
      }
      capture.commitBeat(beats.next(System.currentTimeMillis()));
      sleepUnlessStopped(DeploymentSettings.BEAT_INTERVAL);
    }
  }
}
