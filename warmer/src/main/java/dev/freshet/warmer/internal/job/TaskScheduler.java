package dev.freshet.warmer.internal.job;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.freshet.core.LogThrottle;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the warmer's recurring tasks on a pool of daemon threads. If a task fails, the failure is
 * logged, and the task runs again after its usual pause.
 */
public final class TaskScheduler implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(TaskScheduler.class);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

  private final List<RecurringTask> tasks = new ArrayList<>();
  private final ScheduledExecutorService threads;

  /** A task whose steps run one at a time. {@code toString()} names the task in log messages. */
  public interface RecurringTask {
    Duration interval();

    void step() throws SQLException, InterruptedException;
  }

  public TaskScheduler(String name, int maxThreads) {
    this.threads =
        Executors.newScheduledThreadPool(
            maxThreads,
            work -> {
              Thread thread = new Thread(work, "freshet-" + name);
              thread.setDaemon(true);
              return thread;
            });
  }

  public void add(RecurringTask task) {
    tasks.add(task);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // ScheduledRun catches every failure.
  public void start() {
    for (RecurringTask chore : tasks) {
      threads.scheduleWithFixedDelay(
          new ScheduledRun(chore), 0, chore.interval().toMillis(), MILLISECONDS);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      if (!threads.awaitTermination(STOP_TIMEOUT.toMillis(), MILLISECONDS)) {
        log.warn("The warmer did not stop within {} s", STOP_TIMEOUT.toSeconds());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private final class ScheduledRun implements Runnable {

    private final RecurringTask recurringTask;
    private final LogThrottle warnings = LogThrottle.everyMinute();

    ScheduledRun(RecurringTask recurringTask) {
      this.recurringTask = recurringTask;
    }

    @Override
    public void run() {
      try {
        recurringTask.step();
      } catch (Throwable e) {
        // If anything escaped, the executor would silently cancel the task for good.
        if (!threads.isShutdown() && warnings.tryAcquire()) {
          log.warn(
              "The {} failed, and will be tried again: {}",
              recurringTask,
              SafeFailureText.describe(e));
        }
      }
    }
  }
}
