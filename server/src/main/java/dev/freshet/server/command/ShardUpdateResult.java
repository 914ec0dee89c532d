package dev.freshet.server.command;

import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.server.wiring.AllShardsQuery;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * The outcome of a change that was sent to every shard.
 *
 * @param done how many shards made the change
 * @param failed the cause of each failure, by the shard's address
 */
record ShardUpdateResult(int done, Map<String, String> failed) {

  static ShardUpdateResult of(
      ShardRouter shards, Function<ShardConnection, CompletableFuture<?>> change) {
    Map<Shard, CompletableFuture<Boolean>> replies =
        AllShardsQuery.ask(shards, connection -> change.apply(connection).thenApply(reply -> true));
    Map<String, String> failed = new LinkedHashMap<>();
    replies.forEach(
        (shard, reply) ->
            AllShardsQuery.failure(reply).ifPresent(cause -> failed.put(shard.toString(), cause)));
    return new ShardUpdateResult(replies.size() - failed.size(), failed);
  }

  /** Returns a line with the number of shards that made the change, and a line for each failure. */
  String text(String what, String otherwise) {
    StringBuilder text =
        new StringBuilder(what + " on " + done + " of " + (done + failed.size()) + " shard(s)");
    failed.forEach(
        (shard, cause) -> text.append("\n%s on %s: %s".formatted(otherwise, shard, cause)));
    return text.toString();
  }
}
