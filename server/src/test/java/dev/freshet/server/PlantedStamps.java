package dev.freshet.server;

import dev.freshet.core.key.CollationFolder;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedRelation;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Stamps that a test has put into Redis by hand, for every relation and column of the current
 * catalog and a few values. They are labelled {@code pet}, {@code pet.id} and {@code pet.id=1}, and
 * the name of all unknown spellings as {@code pet.name=?}.
 */
record PlantedStamps(DeploymentFixture deployment, Map<String, Tag> tags) {
  private static final List<String> VALUES = List.of("1", "2", "3", "4", "a", "b", "2024-02-29");

  static PlantedStamps in(DeploymentFixture deployment) {
    deployment.awaitCaughtUp();
    String schema = deployment.table("any").schema();
    Map<String, Tag> tags = new TreeMap<>();
    for (WatchedRelation relation : deployment.catalog().relations()) {
      TableName table = relation.name();
      String label = table.schema().equals(schema) ? table.table() : table.toString();
      tags.put(label, Tag.ofTable(table));
      relation
          .columns()
          .forEach(column -> addColumn(tags, label + "." + column.name(), table, column));
    }
    PlantedStamps stamps = new PlantedStamps(deployment, tags);
    tags.values().stream()
        .map(stamps::keyOf)
        .map(
            key ->
                deployment
                    .shards()
                    .ask(key, shard -> shard.call(redis -> redis.set(key, new byte[] {1}))))
        .toList()
        .forEach(CompletableFuture::join);
    return stamps;
  }

  /** Returns the labels of the stamps that some statements delete. */
  static List<String> deletedBy(DeploymentFixture deployment, String statements) {
    PlantedStamps stamps = in(deployment);
    deployment.sql(statements);
    return stamps.deleted();
  }

  /** Waits for the marks, and returns the labels of the stamps that are gone. */
  List<String> deleted() {
    deployment.awaitCaughtUp();
    return tags.keySet().stream().filter(label -> isGone(keyOf(tags.get(label)))).toList();
  }

  private static void addColumn(
      Map<String, Tag> tags, String label, TableName table, WatchedColumn column) {
    tags.put(label, Tag.ofColumn(table, column.name()));
    if (column.type() == null) {
      return;
    }
    tags.put(label + "=?", Tag.ofRows(table, column.name(), CollationFolder.UNKNOWN));
    for (String value : VALUES) {
      try {
        tags.put(
            label + "=" + value, Tag.ofRows(table, column.name(), column.type().canonical(value)));
      } catch (IllegalArgumentException ofAnotherType) {
        // No client could have this tag.
      }
    }
  }

  private boolean isGone(byte[] key) {
    return deployment.shards().ask(key, shard -> shard.get(key)).join() == null;
  }

  private byte[] keyOf(Tag tag) {
    return tag.stampName().redisKey(deployment.name);
  }
}
