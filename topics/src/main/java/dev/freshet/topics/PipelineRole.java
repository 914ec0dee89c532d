package dev.freshet.topics;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.AbstractExecutionThreadService;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.freshet.core.Exceptions;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A part of the pipeline, on a thread of its own. It works in runs. Whatever fails, the run is
 * dropped whole and the next one starts from what Kafka, Redis and the database hold, so there is
 * one way to recover, and it is the way to start.
 */
public abstract class PipelineRole extends AbstractExecutionThreadService {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(4);

  private final Logger log = LoggerFactory.getLogger(getClass());
  private final CountDownLatch stopping = new CountDownLatch(1);
  private volatile boolean ready;

  /** Belongs to the role's thread. */
  private Duration pause = FIRST_PAUSE;

  /** Whether the role has worked at least once since it was started. */
  public final boolean isReady() {
    return ready;
  }

  /** Works until {@link #isRunning} is false, or throws. */
  protected abstract void runOnce() throws Exception;

  /** Notes that the role is doing its job. Call it from the role's thread. */
  protected final void working() {
    ready = true;
    pause = FIRST_PAUSE;
  }

  /** Waits, but no longer than until the role is stopped. */
  protected final void rest(Duration time) {
    boolean unused = Uninterruptibles.awaitUninterruptibly(stopping, time);
  }

  @Override
  protected final void run() {
    while (isRunning()) {
      try {
        runOnce();
      } catch (Exception e) {
        if (isRunning()) {
          log.warn(
              "The {} starts again in {} ms: {}",
              serviceName(),
              pause.toMillis(),
              Exceptions.describe(e));
          log.debug("The {} failed", serviceName(), e);
          rest(pause);
          pause = Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE);
        }
      }
    }
  }

  @Override
  protected final void triggerShutdown() {
    stopping.countDown();
  }
}
