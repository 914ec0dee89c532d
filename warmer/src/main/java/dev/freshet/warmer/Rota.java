package dev.freshet.warmer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.freshet.core.Throttle;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Threads that take chores in turn. A chore that fails is logged, and comes round again. */
final class Rota implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(Warmer.class);
  private static final Duration STOP_WITHIN = Duration.ofSeconds(5);

  private final List<Chore> chores = new ArrayList<>();
  private final ScheduledExecutorService threads;

  /** Its text names it in the log. One step runs at a time. */
  interface Chore {
    Duration pause();

    void step() throws SQLException, InterruptedException;
  }

  Rota(String name, int mostThreads) {
    this.threads =
        Executors.newScheduledThreadPool(
            mostThreads,
            work -> {
              Thread thread = new Thread(work, "freshet-" + name);
              thread.setDaemon(true);
              return thread;
            });
  }

  void add(Chore chore) {
    chores.add(chore);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // No turn fails.
  void start() {
    for (Chore chore : chores) {
      threads.scheduleWithFixedDelay(new Turn(chore), 0, chore.pause().toMillis(), MILLISECONDS);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      if (!threads.awaitTermination(STOP_WITHIN.toMillis(), MILLISECONDS)) {
        log.warn("The warmer did not stop within {} s", STOP_WITHIN.toSeconds());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private final class Turn implements Runnable {

    private final Chore chore;
    private final Throttle warnings = Throttle.everyMinute();

    Turn(Chore chore) {
      this.chore = chore;
    }

    @Override
    public void run() {
      try {
        chore.step();
      } catch (Throwable e) {
        // Whatever escaped would end the chore for good, and in silence.
        if (!threads.isShutdown() && warnings.allows()) {
          log.warn("The {} failed, and will be tried again: {}", chore, Causes.describe(e));
        }
      }
    }
  }
}
