package dev.freshet.client.internal.mode;

import dev.freshet.core.ops.CacheMode;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The mode that one cache is in, as far as this client has heard. */
public final class ModeSwitch {
  private static final Logger log = LoggerFactory.getLogger(ModeSwitch.class);

  private final String cache;
  private final CompletableFuture<Boolean> heard;
  private volatile CacheMode mode = CacheMode.ON;

  public ModeSwitch(String cache, CompletableFuture<Boolean> heard) {
    this.cache = cache;
    this.heard = heard;
  }

  public CacheMode mode() {
    return mode;
  }

  /** Completes once Redis has been asked, whether or not it answered. */
  public CompletableFuture<Boolean> heard() {
    return heard;
  }

  /** One thread calls it at a time. */
  void set(CacheMode latest) {
    if (latest != mode) {
      log.info("Cache '{}' is now in mode {}", cache, latest);
      mode = latest;
    }
  }
}
