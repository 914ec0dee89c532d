package dev.freshet.core.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A watcher's callback plays a second thread, which acts in the middle of a notification. */
class KeyChangeTrackerTest {
  private static final byte[] KEY = "k".getBytes(UTF_8);

  private final KeyChangeTracker tracker = new KeyChangeTracker();
  private final AtomicInteger notifications = new AtomicInteger();

  @Test
  void aChangeThatOvertakesAnotherReturnsOnlyAfterEveryWatcherHasHeard() {
    AtomicBoolean heardInTime = overtakeTheNextNotification();

    tracker.changed(KEY);

    assertThat(heardInTime).isTrue();
  }

  @Test
  void aChangeThatOvertakesAClosingReturnsOnlyAfterEveryWatcherHasHeard() {
    AtomicBoolean heardInTime = overtakeTheNextNotification();

    tracker.notifyAllWatchers();

    assertThat(heardInTime).isTrue();
  }

  @Test
  void aWatchThatBeginsDuringANotificationLastsUntilTheNextChange() {
    duringTheNextNotification(() -> tracker.watch(KEY, notifications::incrementAndGet));

    tracker.changed(KEY);
    assertThat(notifications).hasValue(0);

    tracker.changed(KEY);
    tracker.changed(KEY);
    assertThat(notifications).hasValue(1);
  }

  /** Returns whether a later watcher had been notified when the second change returned. */
  private AtomicBoolean overtakeTheNextNotification() {
    AtomicBoolean heardInTime = new AtomicBoolean();
    duringTheNextNotification(
        () -> {
          tracker.changed(KEY);
          heardInTime.set(notifications.get() > 0);
        });
    tracker.watch(KEY, notifications::incrementAndGet);
    return heardInTime;
  }

  private void duringTheNextNotification(Runnable action) {
    AtomicBoolean done = new AtomicBoolean();
    tracker.watch(
        KEY,
        () -> {
          if (!done.getAndSet(true)) {
            action.run();
          }
        });
  }
}
