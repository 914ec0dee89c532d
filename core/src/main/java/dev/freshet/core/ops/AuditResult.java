package dev.freshet.core.ops;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the latest comparison of a cache's entries with the database found.
 *
 * @param time when the audit ended
 * @param stuckAt when this or an earlier audit last found a stuck entry, repaired or not; or {@link
 *     #NEVER}
 * @param counts how many entries had each outcome
 * @param examples some of the stuck entries
 */
public record AuditResult(
    long time, long stuckAt, Map<AuditOutcome, Long> counts, List<EntryName> examples) {
  /** The value of {@code stuckAt} if no entry was ever stuck. */
  public static final long NEVER = 0;

  private static final String KEY = "audits";
  private static final Pattern HEAD =
      Pattern.compile(
          "1 (\\d{1,15}) (\\d{1,15})" + " (\\d{1,18})".repeat(AuditOutcome.values().length));

  /** What became of one entry. The order is a stored format. */
  public enum AuditOutcome {
    /** The entry matched the database. */
    EQUAL,
    /** The entry differed, but was gone once the pipeline had caught up. */
    IN_FLIGHT,
    /** The entry differed, and was still there after the pipeline had caught up. */
    STUCK,
    /** The entry was stuck, and has been deleted. */
    REPAIRED,
    /** The value could not be loaded, or the entry differed and the pipeline did not catch up. */
    UNDECIDED
  }

  /** Returns the audits, by the name of their cache. */
  public static CompletableFuture<Map<String, AuditResult>> read(ShardRouter shards) {
    byte[] key = shards.sharedKey(KEY);
    return shards.ask(
        key, connection -> RedisTextHashStore.read(connection, key, AuditResult::decode));
  }

  /** Returns how many entries had an outcome. */
  public long count(AuditOutcome outcome) {
    return counts.getOrDefault(outcome, 0L);
  }

  /** Returns this result with the later {@code stuckAt} of the two audits. */
  public AuditResult after(AuditResult earlier) {
    return new AuditResult(time, Math.max(stuckAt, earlier.stuckAt), counts, examples);
  }

  /** Replaces a cache's audit. */
  public CompletableFuture<?> write(ShardRouter shards, String cache) {
    byte[] key = shards.sharedKey(KEY);
    StringBuilder text = new StringBuilder("1 " + time + " " + stuckAt);
    Stream.of(AuditOutcome.values()).forEach(outcome -> text.append(' ').append(count(outcome)));
    examples.forEach(name -> text.append('\n').append(name));
    return shards.ask(
        key, connection -> RedisTextHashStore.write(connection, key, cache, text.toString()));
  }

  private static Optional<AuditResult> decode(String text) {
    String[] lines = text.split("\n", -1);
    Matcher head = HEAD.matcher(lines[0]);
    if (!head.matches()) {
      return Optional.empty();
    }
    Map<AuditOutcome, Long> counts = new EnumMap<>(AuditOutcome.class);
    for (AuditOutcome outcome : AuditOutcome.values()) {
      counts.put(outcome, Long.parseLong(head.group(3 + counts.size())));
    }
    return Optional.of(
        new AuditResult(
            Long.parseLong(head.group(1)),
            Long.parseLong(head.group(2)),
            counts,
            Stream.of(lines).skip(1).map(EntryName::new).toList()));
  }
}
