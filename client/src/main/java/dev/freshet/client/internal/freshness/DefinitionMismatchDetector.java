package dev.freshet.client.internal.freshness;

import static java.util.Objects.requireNonNull;

import dev.freshet.core.TimeSource;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.settings.Fingerprint;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices when the pipeline does not list a cache as this process defines it, and logs a warning.
 * Reads still keep their bound, but entries are served only for {@code max-staleness}. {@link
 * MarkCache} passes it each mark that arrives, usually on a network thread.
 */
public final class DefinitionMismatchDetector {
  private static final Logger log = LoggerFactory.getLogger(DefinitionMismatchDetector.class);

  /**
   * How long marks must omit the cache before that counts as a mismatch. The pipeline omits a cache
   * for a few beats whenever one of the cache's tables is altered.
   */
  private static final Duration GRACE_PERIOD = Duration.ofSeconds(1);

  private final String name;
  private final Fingerprint cache;
  private final TimeSource time;

  /**
   * The tick at which marks began to omit the cache; null while they list it. Guarded by this
   * object's monitor.
   */
  private @Nullable Long omittedSince;

  private volatile boolean mismatched;

  DefinitionMismatchDetector(String name, Fingerprint cache, TimeSource time) {
    this.name = name;
    this.cache = cache;
    this.time = time;
  }

  public boolean isMismatched() {
    return mismatched;
  }

  synchronized void note(Mark mark) {
    if (mark.coverage() != null) {
      if (mismatched) {
        log.info("The pipeline now keeps cache '{}' fresh", name);
      }
      omittedSince = null;
      mismatched = false;
    } else if (mark.omitted() && omittedSince == null) {
      omittedSince = time.tick();
    } else if (mark.omitted()
        && !mismatched
        && time.since(requireNonNull(omittedSince)).compareTo(GRACE_PERIOD) >= 0) {
      mismatched = true;
      log.warn(
          "The pipeline does not list cache '{}' as this process defines it ({}). The server's"
              + " settings differ, or `freshet check` finds a problem. Reads keep their bound, by"
              + " loading again every max-staleness.",
          name,
          cache);
    }
  }
}
