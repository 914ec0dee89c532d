package dev.freshet.core.ops;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.redis.Link;
import dev.freshet.core.redis.Script;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Names one count of what clients have done with one cache. Each client adds its own to some shard,
 * so the fleet's is the sum over all shards.
 */
public record Usage(String cache, Count count) {
  private static final String KEY = "usage";
  private static final Duration LIFE = Duration.ofDays(1);
  private static final Script ADD = Script.load(Usage.class, "add.lua");
  private static final Pattern FIELD =
      Pattern.compile(
          Stream.of(Count.values()).map(Count::name).collect(joining("|", "1 (\\S+) (", ")")));

  /** What is counted. The names are a stored format. */
  public enum Count {
    NEAR,
    REDIS,
    COPY,
    FILTER,
    LOADER,
    STALE_READS,
    LOADS,
    FAILED_LOADS,
    REJECTED_LOADS,
    LOAD_MICROS,
    SHADOW_MATCHES,
    SHADOW_MISMATCHES;

    /** Those that count reads, by where their values came from. */
    public static List<Count> sources() {
      return List.of(NEAR, REDIS, COPY, FILTER, LOADER);
    }
  }

  /** Adds to one shard's counts. */
  public static CompletableFuture<Boolean> add(Link link, Map<Usage, Long> amounts) {
    List<Object> arguments = new ArrayList<>(List.of(LIFE.toMillis()));
    amounts.forEach(
        (usage, amount) ->
            arguments.addAll(List.of("1 " + usage.cache + " " + usage.count, amount)));
    return ADD.run(link, ScriptOutputType.BOOLEAN, link.ownKey(KEY), arguments.toArray());
  }

  /** Returns one shard's counts. */
  public static CompletableFuture<Map<Usage, Long>> read(Link link) {
    return Hashes.read(link, link.ownKey(KEY), Usage::amount)
        .thenApply(
            fields -> {
              Map<Usage, Long> counts = new HashMap<>();
              fields.forEach(
                  (field, amount) -> {
                    Matcher match = FIELD.matcher(field);
                    if (match.matches()) {
                      counts.put(new Usage(match.group(1), Count.valueOf(match.group(2))), amount);
                    }
                  });
              return counts;
            });
  }

  private static Optional<Long> amount(String text) {
    return text.matches("\\d{1,18}") ? Optional.of(Long.parseLong(text)) : Optional.empty();
  }
}
