package dev.freshet.client.internal.near;

import dev.freshet.client.internal.freshness.MarkCache;
import dev.freshet.core.TimeSource;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.DeploymentSettings;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Rereads the mark on one tracking link every beat, so that near hits never wait for it. It rests
 * when no near hit has asked for a while, and the next hit in Redis wakes it.
 */
final class MarkPoller {
  private static final int MOST_IDLE_BEATS = 100;

  private final ShardConnection link;
  private final MarkCache marks;
  private final TimeSource time;

  /** Null exactly while no reread is scheduled or on its way. */
  private final AtomicReference<@Nullable Mark> latest = new AtomicReference<>();

  private volatile boolean asked;

  MarkPoller(ShardConnection link, MarkCache marks, TimeSource time) {
    this.link = link;
    this.marks = marks;
    this.time = time;
  }

  /** Returns the last mark that has arrived; null while at rest. */
  @Nullable Mark mark() {
    // Every reader passes here, and a write would make their cores contend.
    if (!asked) {
      asked = true;
    }
    return latest.get();
  }

  /** Begins to follow, from a mark that has just arrived on this link. */
  void wake(Mark arrived) {
    if (latest.get() == null && latest.compareAndSet(null, arrived)) {
      rereadLater(0);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // No stage fails.
  private void rereadLater(int idleBeats) {
    time.after(DeploymentSettings.BEAT)
        .thenRun(
            () -> {
              int idle = asked ? 0 : idleBeats + 1;
              asked = false;
              if (idle > MOST_IDLE_BEATS || !link.isOpen()) {
                latest.set(null);
                return;
              }
              marks
                  .askedAfter(link, time.tick())
                  .thenAccept(
                      mark -> {
                        latest.set(mark);
                        rereadLater(idle);
                      });
            });
  }
}
