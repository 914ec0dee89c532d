package dev.freshet.server;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.freshet.cdc.database.CapturedDatabase;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code freshet status} found. The names of the components are those of its JSON.
 *
 * @param slot null if there is none, or the database does not answer
 * @param deadLetters null if Kafka does not answer
 */
@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
record Status(
    boolean ok,
    List<String> problems,
    List<CacheLag> caches,
    List<ShardLag> shards,
    @Nullable SlotUse slot,
    @Nullable Long deadLetters) {

  /** The lag is that of the shard furthest behind; null if some shard's mark omits the cache. */
  @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
  record CacheLag(String name, long maxStalenessMs, @Nullable Long lagMs) {}

  @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
  record ShardLag(String address, @Nullable Long lagMs, long flushes, @Nullable String lastFlush) {}

  @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
  record SlotUse(boolean active, long retainedWalBytes, @JsonIgnore CapturedDatabase.Words words) {}

  String text() {
    List<String> lines = new ArrayList<>();
    for (CacheLag cache : caches) {
      lines.add(
          "cache %s: %s, max-staleness %d ms"
              .formatted(cache.name, lag(cache.lagMs), cache.maxStalenessMs));
    }
    for (ShardLag shard : shards) {
      String last = shard.lastFlush == null ? "" : " (last: " + shard.lastFlush + ")";
      lines.add(
          "shard %s: %s, %d flush(es)%s"
              .formatted(shard.address, lag(shard.lagMs), shard.flushes, last));
    }
    if (slot != null) {
      lines.add(
          "%s: %s, %s %d kB of %s"
              .formatted(
                  slot.words.place(),
                  slot.active ? "active" : "inactive",
                  slot.words.keepsLog() ? "keeps" : "needs",
                  slot.retainedWalBytes / 1024,
                  slot.words.log()));
    }
    if (deadLetters != null) {
      lines.add("dead letters: " + deadLetters);
    }
    problems.forEach(problem -> lines.add("problem: " + problem));
    lines.add(ok ? "Healthy." : "Not healthy. Reads keep their bound, at the cost of more loads.");
    return String.join("\n", lines);
  }

  private static String lag(@Nullable Long millis) {
    return millis == null ? "no mark" : "lag " + millis + " ms";
  }
}
