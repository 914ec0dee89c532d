package dev.freshet.faults;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.freshet.sandbox.RedisSentinel;
import dev.freshet.sandbox.RedisServer;
import dev.freshet.sandbox.Sandbox;
import dev.freshet.sandbox.TcpProxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Redis with a replica for each primary: a cluster of three shards, each node behind a proxy, or
 * one shard under a sentinel.
 */
final class ReplicatedRedis {
  private static final int SHARDS = 3;

  private final List<RedisServer> nodes;
  private final Map<RedisServer, TcpProxy> proxies = new HashMap<>();
  private final String uri;

  enum Layout {
    CLUSTER,
    SENTINEL
  }

  /** The two servers of one shard, as they are now. */
  record ShardNodes(RedisServer primary, RedisServer replica) {}

  ReplicatedRedis(Sandbox sandbox, Layout layout) {
    if (layout == Layout.SENTINEL) {
      RedisSentinel sentinel = sandbox.redisSentinel();
      this.nodes = List.of(sentinel.primary(), sentinel.replica());
      this.uri = '"' + sentinel.uri() + '"';
      return;
    }
    this.nodes =
        sandbox.redisCluster(SHARDS).stream()
            .flatMap(primary -> Stream.of(primary, primary.newClusterReplica()))
            .toList();
    for (RedisServer node : nodes) {
      TcpProxy proxy = new TcpProxy(node.port());
      proxies.put(node, proxy);
      node.announcePort(proxy.port());
    }
    this.uri =
        nodes.stream()
            .map(node -> "\"redis://127.0.0.1:" + proxyOf(node).port() + '"')
            .toList()
            .toString();
  }

  /** Returns the value of {@code redis.uri}. */
  String uri() {
    return uri;
  }

  boolean isCluster() {
    return !proxies.isEmpty();
  }

  int shards() {
    return nodes.size() / 2;
  }

  TcpProxy proxyOf(RedisServer node) {
    return requireNonNull(proxies.get(node));
  }

  /** Waits until a shard has one primary, and a replica that follows it. */
  ShardNodes awaitSettled(int shard) {
    List<RedisServer> both = nodes.subList(2 * shard, 2 * shard + 2);
    Waits.until(
        "shard " + shard + " has settled",
        () -> isPrimaryThenReplica(both) || isPrimaryThenReplica(Lists.reverse(both)));
    List<RedisServer> order = isPrimary(both.get(0)) ? both : Lists.reverse(both);
    return new ShardNodes(order.get(0), order.get(1));
  }

  private static boolean isPrimaryThenReplica(List<RedisServer> both) {
    return both.get(1).call("INFO", "replication").contains("master_link_status:up")
        && isPrimary(both.get(0));
  }

  /** Makes a replica the primary. Call this only after the old primary is dead. */
  void promote(RedisServer replica) {
    if (isCluster()) {
      replica.call("CLUSTER", "FAILOVER", "TAKEOVER");
    }
    replica.process().awaitUntil(() -> isPrimary(replica));
  }

  /**
   * Restarts a former primary as a replica. A cluster node finds out by itself that it has been
   * replaced.
   */
  void rejoin(ShardNodes before) {
    before.primary().start();
    if (!isCluster()) {
      before.primary().call("REPLICAOF", "127.0.0.1", "" + before.replica().port());
    }
  }

  private static boolean isPrimary(RedisServer node) {
    return node.call("ROLE").startsWith("master");
  }
}
