package dev.freshet.client.internal.mode;

import dev.freshet.core.ops.CacheMode;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cache's mode, as this client last read it from Redis. {@link ModePoller} sets it, and readers
 * check it on any thread.
 */
public final class ModeSwitch {
  private static final Logger log = LoggerFactory.getLogger(ModeSwitch.class);

  private final String cache;
  private final CompletableFuture<Boolean> firstPoll;
  private volatile CacheMode mode = CacheMode.ON;

  public ModeSwitch(String cache, CompletableFuture<Boolean> firstPoll) {
    this.cache = cache;
    this.firstPoll = firstPoll;
  }

  public CacheMode mode() {
    return mode;
  }

  /** Completes once the first poll of Redis has ended, whether or not Redis answered. */
  public CompletableFuture<Boolean> firstPoll() {
    return firstPoll;
  }

  /** Must not be called concurrently. */
  void set(CacheMode latest) {
    if (latest != mode) {
      log.info("Cache '{}' is now in mode {}", cache, latest);
      mode = latest;
    }
  }
}
