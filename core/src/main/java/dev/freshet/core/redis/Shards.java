package dev.freshet.core.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.groupingBy;

import dev.freshet.core.settings.Deployment;
import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the slot map, and one {@link Link} to each shard in it. No method blocks.
 *
 * <p>Work is done on demand: a caller that finds a link dead or the map old starts the one {@link
 * Attempt} that all callers then share.
 */
public final class Shards implements AutoCloseable {
  private static final Duration MAP_LIFE = Duration.ofSeconds(5);

  private final String deployment;
  private final Dialer dialer;
  private final ConcurrentMap<Shard, Attempt<Link>> links = new ConcurrentHashMap<>();

  /** The latest map, which stays in use while the next is fetched. */
  private volatile @Nullable SlotMap map;

  private volatile @Nullable Attempt<SlotMap> discovery;
  private volatile boolean inDoubt;

  /** Connects to nothing until it is first used. */
  public Shards(Deployment deployment) {
    this.deployment = deployment.name();
    this.dialer = new Dialer(deployment.redis());
  }

  /** Returns the latest slot map, which only the first callers must wait for. */
  public CompletableFuture<SlotMap> map() {
    SlotMap known = map;
    Attempt<SlotMap> last = discovery;
    boolean urgent = known == null || inDoubt;
    boolean mayChange = known == null || known.shards().get(0).isClustered();
    if (last == null
        || (mayChange && (urgent ? last.mayBeRepeated() : last.endedBefore(MAP_LIFE)))) {
      last = discoverAfter(last);
    }
    return known != null ? completedFuture(known) : last.result();
  }

  /** Returns the link to the shard that holds a key. */
  public CompletableFuture<Link> linkFor(byte[] key) {
    return map()
        .thenCompose(
            known -> {
              Shard shard = known.shardOf(key);
              return shard != null
                  ? link(shard)
                  : failedFuture(new RedisException("No shard owns the key's slot"));
            });
  }

  /** Returns the link to a shard, which is a new one if the last has failed. */
  public CompletableFuture<Link> link(Shard shard) {
    Attempt<Link> last = links.get(shard);
    if (last != null && !isSpent(last)) {
      return last.result();
    }
    return links
        .compute(
            shard,
            (same, current) -> current == null || isSpent(current) ? dial(shard, current) : current)
        .result();
  }

  /** Returns the key of a shard's mark. */
  public byte[] markKey(Shard shard) {
    return shard.markKey(deployment);
  }

  /** Deletes keys, wherever they are. */
  public CompletableFuture<Void> unlink(List<byte[]> keys) {
    return map()
        .thenCompose(
            known ->
                CompletableFuture.allOf(
                    keys.stream()
                        .collect(groupingBy(key -> Optional.ofNullable(known.shardOf(key))))
                        .values()
                        .stream()
                        .map(group -> linkFor(group.get(0)).thenCompose(link -> link.unlink(group)))
                        .toArray(CompletableFuture<?>[]::new)));
  }

  @Override
  public void close() {
    dialer.close();
  }

  private synchronized Attempt<SlotMap> discoverAfter(@Nullable Attempt<SlotMap> seen) {
    Attempt<SlotMap> current = discovery;
    if (current == null || current.equals(seen)) {
      inDoubt = false;
      SlotMap known = map;
      current =
          new Attempt<>(
              dialer.discover(known == null ? List.of() : known.shards()).thenApply(this::adopt),
              current);
      discovery = current;
    }
    return current;
  }

  private SlotMap adopt(SlotMap fresh) {
    SlotMap known = map;
    if (known != null && known.shards().equals(fresh.shards())) {
      return known;
    }
    map = fresh;
    for (Shard shard : links.keySet()) {
      if (!fresh.shards().contains(shard)) {
        close(links.remove(shard));
      }
    }
    return fresh;
  }

  private Attempt<Link> dial(Shard shard, @Nullable Attempt<Link> spent) {
    if (spent != null) {
      close(spent);
      inDoubt = true;
    }
    return new Attempt<>(
        dialer
            .connect(shard)
            .thenApply(connection -> new Link(deployment, shard, connection, () -> inDoubt = true)),
        spent);
  }

  private static boolean isSpent(Attempt<Link> attempt) {
    if (!attempt.outcome().isDone()) {
      return false;
    }
    return attempt.hasFailed() ? attempt.mayBeRepeated() : !attempt.outcome().join().isOpen();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An attempt that failed left nothing to close.
  private static void close(@Nullable Attempt<Link> attempt) {
    if (attempt != null) {
      attempt.outcome().thenAccept(Link::close);
    }
  }
}
