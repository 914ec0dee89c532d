package dev.freshet.hotkeys;

import dev.freshet.core.hot.HotKeyList;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.TopKeyRanking;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import java.util.concurrent.CompletableFuture;

/**
 * Writes hot-key lists and rankings to Redis without waiting. A failed write is only logged,
 * because the next periodic write replaces it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Each failure is reported.
record HotKeyPublisher(ShardRouter shards, ThrottledFailureLog failureLog) {
  void publishHotKeys(int partition, KeyCounts rates) {
    String action = "write the hot list";
    logOnFailure(
        action,
        shards
            .map()
            .thenAccept(
                map -> {
                  for (Shard shard : map.shards()) {
                    logOnFailure(
                        action,
                        shards
                            .connectionTo(shard)
                            .thenCompose(
                                connection -> HotKeyList.write(connection, partition, rates)));
                  }
                }));
  }

  void publishRanking(Fingerprint cache, int partition, KeyCounts scores) {
    logOnFailure("write a ranking", TopKeyRanking.write(shards, cache, partition, scores));
  }

  private void logOnFailure(String action, CompletableFuture<Void> write) {
    write.whenComplete(
        (done, failure) -> {
          if (failure != null) {
            failureLog.report(action, failure);
          }
        });
  }
}
