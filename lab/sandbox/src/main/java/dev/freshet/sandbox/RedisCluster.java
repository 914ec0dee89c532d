package dev.freshet.sandbox;

import java.util.List;

/** Joins fresh Redis servers into a cluster with equal shares of the slots. */
final class RedisCluster {
  private static final int SLOTS = 16_384;

  private RedisCluster() {}

  static List<RedisServer> form(List<RedisServer> nodes) {
    int count = nodes.size();
    for (int i = 0; i < count; i++) {
      RedisServer node = nodes.get(i);
      node.call(
          "CLUSTER", "ADDSLOTSRANGE", "" + SLOTS * i / count, "" + (SLOTS * (i + 1) / count - 1));
      node.call("CLUSTER", "SET-CONFIG-EPOCH", "" + (i + 1));
      for (RedisServer earlier : nodes.subList(0, i)) {
        node.call("CLUSTER", "MEET", "127.0.0.1", "" + earlier.port(), "" + earlier.busPort());
      }
    }
    nodes.forEach(node -> node.process().awaitUntil(() -> seesWholeCluster(node)));
    return nodes;
  }

  private static boolean seesWholeCluster(RedisServer node) {
    String info = node.call("CLUSTER", "INFO");
    return info.contains("cluster_state:ok") && info.contains("cluster_slots_ok:" + SLOTS);
  }
}
