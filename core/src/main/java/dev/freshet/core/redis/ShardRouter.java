package dev.freshet.core.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.groupingBy;

import dev.freshet.core.TimeSource;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.settings.DeploymentSettings;
import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the slot map, and the {@link ShardConnections} to the shards in it. No method blocks.
 *
 * <p>Work is done on demand: a caller that finds a link dead or the map old starts the one {@link
 * SharedAttempt} that all callers then share.
 */
public final class ShardRouter implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(ShardRouter.class);

  private static final Duration MAP_LIFE = Duration.ofSeconds(5);

  private final String deployment;
  private final RedisConnector dialer;
  private final TimeSource time;
  private final ShardConnections links;
  private final ShardConnections trackingLinks;

  /** The latest map, which stays in use while the next is fetched. */
  private volatile @Nullable SlotMap map;

  private volatile @Nullable SharedAttempt<SlotMap> discovery;
  private volatile boolean inDoubt;

  /** Connects to nothing until it is first used. */
  public ShardRouter(DeploymentSettings deployment) {
    this(deployment.name(), new LettuceConnector(deployment.redis()), TimeSource.SYSTEM);
  }

  ShardRouter(String deployment, RedisConnector dialer, TimeSource time) {
    this.deployment = deployment;
    this.dialer = dialer;
    this.time = time;
    this.links = new ShardConnections(this::dial, this::doubt, time);
    this.trackingLinks =
        new ShardConnections(
            shard -> dial(shard).thenCompose(ShardConnection::track), this::doubt, time);
  }

  /** Returns the time by which these shards' connections wait and retry. */
  public TimeSource time() {
    return time;
  }

  /** Returns the latest slot map, which only the first callers must wait for. */
  public CompletableFuture<SlotMap> map() {
    SlotMap known = map;
    SharedAttempt<SlotMap> last = discovery;
    boolean urgent = known == null || inDoubt;
    // A single node is asked again only after a failure, when its address may lead elsewhere.
    boolean mayChange =
        known == null
            || urgent
            || known.shards().get(0).isClustered()
            || known.unproved().isPresent();
    if (last == null
        || (mayChange && (urgent ? last.mayBeRepeated() : last.endedBefore(MAP_LIFE)))) {
      last = discoverAfter(last);
    }
    return known != null ? completedFuture(known) : last.result();
  }

  /** Returns the latest slot map without asking for one; null before the first. */
  public @Nullable SlotMap knownMap() {
    return map;
  }

  /** Returns the shard that holds a key. */
  public CompletableFuture<Shard> shardOf(byte[] key) {
    return map()
        .thenApply(
            known -> {
              Shard shard = known.shardOf(key);
              if (shard == null) {
                doubt();
                throw new RedisException("No shard owns the key's slot");
              }
              return shard;
            });
  }

  /** Returns the link to the shard that holds a key. */
  public CompletableFuture<ShardConnection> linkFor(byte[] key) {
    return shardOf(key).thenCompose(this::link);
  }

  /** Makes a request of the shard that holds a key. */
  public <T extends @Nullable Object> CompletableFuture<T> ask(
      byte[] key, Function<ShardConnection, CompletableFuture<T>> request) {
    return linkFor(key).thenCompose(request);
  }

  /** Returns the link to a shard, which is a new one if the last has failed. */
  public CompletableFuture<ShardConnection> link(Shard shard) {
    return links.to(shard);
  }

  /**
   * Returns a second link to a shard, which has asked for {@link KeyTracker}. It is kept apart so
   * that the server tracks only the keys that are wanted.
   */
  public CompletableFuture<ShardConnection> trackingLink(Shard shard) {
    return trackingLinks.to(shard);
  }

  /** Asks all shards at once, and returns each one's own reply, in slot order. */
  public <T> CompletableFuture<Map<Shard, CompletableFuture<T>>> askAll(
      Function<ShardConnection, CompletableFuture<T>> question) {
    return map()
        .thenApply(
            known -> {
              Map<Shard, CompletableFuture<T>> replies = new LinkedHashMap<>();
              known
                  .shards()
                  .forEach(shard -> replies.put(shard, link(shard).thenCompose(question)));
              return replies;
            });
  }

  /** Returns the key of a shard's mark. */
  public byte[] markKey(Shard shard) {
    return shard.markKey(deployment);
  }

  /** Returns the key of an entry. */
  public byte[] keyOf(EntryName name) {
    return name.redisKey(deployment);
  }

  /** Returns a key that the whole deployment has one of. */
  public byte[] sharedKey(String purpose) {
    return (deployment + "::" + purpose).getBytes(UTF_8);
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
                        .map(group -> ask(group.get(0), link -> link.unlink(group)))
                        .toArray(CompletableFuture<?>[]::new)));
  }

  @Override
  public void close() {
    dialer.close();
  }

  private synchronized SharedAttempt<SlotMap> discoverAfter(@Nullable SharedAttempt<SlotMap> seen) {
    SharedAttempt<SlotMap> current = discovery;
    if (current == null || current.equals(seen)) {
      inDoubt = false;
      SlotMap known = map;
      current =
          new SharedAttempt<>(
              dialer.discover(known == null ? List.of() : known.shards()).thenApply(this::adopt),
              current,
              time);
      discovery = current;
    }
    return current;
  }

  private SlotMap adopt(SlotMap fresh) {
    SlotMap known = map;
    boolean sameProof = known == null || known.unproved().isEmpty() == fresh.unproved().isEmpty();
    if (known != null && sameProof && known.shards().equals(fresh.shards())) {
      return known;
    }
    fresh.unproved().ifPresent(why -> log.warn("{} {}", why, SlotMap.FIX));
    map = fresh;
    List<Shard> kept = sameProof ? fresh.shards() : List.of();
    links.closeAllBut(kept);
    trackingLinks.closeAllBut(kept);
    return fresh;
  }

  private CompletableFuture<ShardConnection> dial(Shard shard) {
    SlotMap known = map;
    boolean proved = known != null && known.unproved().isEmpty();
    return dialer
        .connect(shard)
        .thenApply(line -> ShardConnection.over(line, deployment, shard, proved, this::doubt));
  }

  private void doubt() {
    inDoubt = true;
  }
}
