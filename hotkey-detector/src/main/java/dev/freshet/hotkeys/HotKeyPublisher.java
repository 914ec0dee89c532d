package dev.freshet.hotkeys;

import dev.freshet.core.hot.HotKeyList;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.TopKeyRanking;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.Fingerprint;
import java.util.concurrent.CompletableFuture;

/** Writes findings to Redis without waiting. What fails is made good by the next writing. */
@SuppressWarnings("FutureReturnValueIgnored") // Each failure is reported.
record HotKeyPublisher(ShardRouter shards, ThrottledFailureLog failureLog) {
  void hotKeys(int partition, KeyCounts rates) {
    String what = "write the hot list";
    watch(
        what,
        shards
            .map()
            .thenAccept(
                map -> {
                  for (Shard shard : map.shards()) {
                    watch(
                        what,
                        shards
                            .link(shard)
                            .thenCompose(link -> HotKeyList.write(link, partition, rates)));
                  }
                }));
  }

  void ranking(Fingerprint cache, int partition, KeyCounts scores) {
    watch("write a ranking", TopKeyRanking.write(shards, cache, partition, scores));
  }

  private void watch(String what, CompletableFuture<Void> writing) {
    writing.whenComplete(
        (done, failure) -> {
          if (failure != null) {
            failureLog.report(what, failure);
          }
        });
  }
}
