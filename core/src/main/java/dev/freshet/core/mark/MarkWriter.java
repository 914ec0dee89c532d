package dev.freshet.core.mark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.freshet.core.TextDigest;
import dev.freshet.core.redis.LuaScript;
import dev.freshet.core.redis.RandomTokens;
import dev.freshet.core.redis.ShardConnection;
import dev.freshet.core.settings.Fingerprint;
import io.lettuce.core.ScriptOutputType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Changes the mark of one shard, through one link. */
public final class MarkWriter {
  private static final LuaScript ADVANCE = LuaScript.load(MarkWriter.class, "advance.lua");
  private static final LuaScript FLUSH = LuaScript.load(MarkWriter.class, "flush.lua");

  private final ShardConnection link;

  /** The digest of the listing that the mark last showed, which need not be sent again. */
  private volatile String shownListing = "";

  /** Writes through this link only. */
  public MarkWriter(ShardConnection link) {
    this.link = link;
  }

  /**
   * One partition's progress up to a beat.
   *
   * @param from the position that the mark must still hold; empty for none
   * @param to the position just after the beat
   */
  public record MarkUpdate(
      int partition, int partitions, String from, String to, long time, BeatCacheList listing) {}

  /**
   * Records that everything before a beat has been applied, which the caller must have had
   * acknowledged on this link. The result is false if the mark was not where the caller left it.
   */
  public CompletableFuture<Boolean> advance(MarkUpdate step) {
    List<String> listing = step.listing().flattened();
    // Without origins, this is the digest that earlier releases compute, so they can share a mark.
    String words = listing.stream().filter(word -> !word.isEmpty()).collect(joining(" "));
    String digest = TextDigest.of(step.partitions() + " " + words);
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                step.partition(), step.partitions(), step.from(), step.to(), step.time(), digest));
    if (!digest.equals(shownListing)) {
      arguments.add(RandomTokens.next());
      arguments.addAll(listing);
    }
    return ADVANCE
        .<byte @Nullable []>run(link, ScriptOutputType.VALUE, link.markKey(), arguments.toArray())
        .thenApply(
            shown -> {
              shownListing = shown == null ? "" : new String(shown, UTF_8);
              return shown != null;
            });
  }

  /** Gives these caches a new generation. */
  public CompletableFuture<Boolean> flush(Collection<Fingerprint> caches, String cause) {
    Object[] arguments =
        Stream.concat(Stream.of(RandomTokens.next(), cause), caches.stream()).toArray();
    return FLUSH.run(link, ScriptOutputType.BOOLEAN, link.markKey(), arguments);
  }

  /** Gives every cache a new generation. */
  public CompletableFuture<Boolean> flushAll(String cause) {
    return flush(List.of(), cause);
  }
}
