package dev.freshet.client;

import dev.freshet.core.ops.Mode;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The mode that one cache is in, as far as this client has heard. */
final class Switch {
  private static final Logger log = LoggerFactory.getLogger(Switch.class);

  private final String cache;
  private final CompletableFuture<Boolean> heard;
  private volatile Mode mode = Mode.ON;

  Switch(String cache, CompletableFuture<Boolean> heard) {
    this.cache = cache;
    this.heard = heard;
  }

  Mode mode() {
    return mode;
  }

  /** Completes once Redis has been asked, whether or not it answered. */
  CompletableFuture<Boolean> heard() {
    return heard;
  }

  /** One thread calls it at a time. */
  void set(Mode latest) {
    if (latest != mode) {
      log.info("Cache '{}' is now in mode {}", cache, latest);
      mode = latest;
    }
  }
}
