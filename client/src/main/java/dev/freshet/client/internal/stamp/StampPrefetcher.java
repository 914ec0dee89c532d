package dev.freshet.client.internal.stamp;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.freshet.client.internal.freshness.FreshnessRequirement;
import dev.freshet.client.internal.freshness.ReadResult;
import dev.freshet.core.TimeSource;
import dev.freshet.core.entry.EntryLocation;
import dev.freshet.core.watch.StampList;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import org.jspecify.annotations.Nullable;

/**
 * Spares a hit its second round trip. It remembers the stamps that each key's last hit listed, and
 * checks them while the entry is being read again. The outcome is used only if the entry then has
 * the same list, so a wrong guess costs a read and nothing else (rule 10).
 *
 * <p>The read path calls this on any thread, for keys that are not kept near. No method blocks.
 */
public final class StampPrefetcher {
  /** The limit on one cache's remembered lists. The least used are dropped. */
  private static final long MAX_BYTES = 2 << 20;

  /** The memory for a list's objects and its map node, without its items and the key's text. */
  private static final int OVERHEAD_BYTES = 250;

  private final StampVerifier verifier;
  private final Cache<EntryLocation, StampList> lastLists;

  /** A check that was begun before its entry was read. */
  public static final class PrefetchedCheck {
    private final StampList stamps;
    private final CompletableFuture<StampVerdict> verdict;

    private PrefetchedCheck(StampList stamps, CompletableFuture<StampVerdict> verdict) {
      this.stamps = stamps;
      this.verdict = verdict;
    }
  }

  public StampPrefetcher(StampVerifier verifier, TimeSource time) {
    this.verifier = verifier;
    this.lastLists =
        Caffeine.newBuilder()
            .executor(time.executorFor(ForkJoinPool.commonPool()))
            .maximumWeight(MAX_BYTES)
            .weigher(
                (EntryLocation location, StampList stamps) ->
                    OVERHEAD_BYTES + location.key().length + stamps.encodedBytes())
            .build();
  }

  /** Begins to check the stamps of the key's last hit. Returns null if none are remembered. */
  public @Nullable PrefetchedCheck prefetch(EntryLocation location) {
    StampList stamps = lastLists.getIfPresent(location);
    return stamps == null
        ? null
        : new PrefetchedCheck(stamps, verifier.check(stamps, StampVerifier.StampTracking.WIDE));
  }

  /** Like {@link StampVerifier#verify}, given what {@link #prefetch} returned for this read. */
  public CompletableFuture<@Nullable ReadResult> verify(
      EntryLocation location,
      ReadResult hit,
      FreshnessRequirement requirement,
      @Nullable PrefetchedCheck prefetched) {
    StampList stamps = hit.entry().stamps();
    if (prefetched != null && prefetched.stamps.equals(stamps)) {
      return verifier.judge(hit, requirement, prefetched.verdict);
    }
    lastLists.put(location, stamps);
    return verifier.verify(hit, requirement, StampVerifier.StampTracking.WIDE);
  }
}
