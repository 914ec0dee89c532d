package dev.freshet.sandbox;

import java.util.List;

/** Joins fresh Redis servers into a cluster with equal shares of the slots. */
final class RedisCluster {
  private static final int SLOTS = 16_384;

  private RedisCluster() {}

  static List<Redis> form(List<Redis> nodes) {
    int count = nodes.size();
    for (int i = 0; i < count; i++) {
      Redis node = nodes.get(i);
      node.call(
          "CLUSTER", "ADDSLOTSRANGE", "" + SLOTS * i / count, "" + (SLOTS * (i + 1) / count - 1));
      node.call("CLUSTER", "SET-CONFIG-EPOCH", "" + (i + 1));
      for (Redis earlier : nodes.subList(0, i)) {
        node.call("CLUSTER", "MEET", "127.0.0.1", "" + earlier.port(), "" + earlier.busPort());
      }
    }
    nodes.forEach(node -> node.process().awaitUntil(() -> seesWholeCluster(node)));
    return nodes;
  }

  private static boolean seesWholeCluster(Redis node) {
    String info = node.call("CLUSTER", "INFO");
    return info.contains("cluster_state:ok") && info.contains("cluster_slots_ok:" + SLOTS);
  }
}
