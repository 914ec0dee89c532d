package dev.freshet.server.status;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.core.settings.SpellingSuggester;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code freshet status} and the dashboard show. The components' names, in snake case, are the
 * fields of the JSON. A figure that is unknown is null.
 *
 * @param ok whether there is no problem
 * @param stalled the first stage that holds the pipeline up, even if no bound is exceeded yet
 * @param findings the problems and the warnings, each with its remedy
 * @param reachable for each monitored system, whether it answers
 * @param slot null if the deployment has no position in the log, or the database does not answer
 * @param keys the only component that contains cache keys, and so is left out of this JSON
 */
public record DeploymentStatus(
    boolean ok,
    String name,
    long timeMs,
    Verdict verdict,
    @Nullable Stall stalled,
    Lags lags,
    List<StatusFinding> findings,
    Map<String, Boolean> reachable,
    List<CacheStatus> caches,
    List<ShardLag> shards,
    @Nullable LogRetentionStatus slot,
    @Nullable Long deadLetters,
    int hotKeys,
    @JsonIgnore HotAndFailedKeysStatus keys) {

  /** The answer to "is my cache fresh?" */
  public enum Verdict {
    /** Marks vouch for every cache within its bound, and nothing needs attention. */
    FRESH,
    /** Marks vouch for every cache within its bound, but something needs attention. */
    AT_RISK,
    /** Marks do not vouch for some cache within its bound. Readers keep the bound by loading. */
    BEHIND
  }

  /** The stages of the pipeline, in the order in which a change passes through them. */
  public enum Stage {
    DATABASE,
    CDC_CONSUMER,
    KAFKA,
    INVALIDATOR,
    REDIS;

    @Override
    @JsonValue
    public String toString() {
      return SpellingSuggester.word(name());
    }
  }

  /** Where the pipeline is held up, why that may be, and the command to run. */
  public record Stall(Stage stage, String cause, String remedy) {}

  /**
   * The age of the oldest mark, split into three stages.
   *
   * @param logMs from a beat's commit until Kafka has the beat
   * @param kafkaMs from then until the first shard has the beat
   * @param shardsMs from then until the last shard has the beat
   * @param boundMs the smallest {@code max-staleness} of any cache
   */
  public record Lags(
      @Nullable Long logMs,
      @Nullable Long kafkaMs,
      @Nullable Long shardsMs,
      @Nullable Long boundMs) {}

  /** A problem or a warning for the operator. {@code remedy} is the command to run, or empty. */
  public record StatusFinding(boolean problem, String text, String remedy) {}

  /** One shard's mark. */
  public record ShardLag(
      String address, boolean up, @Nullable Long lagMs, long flushes, @Nullable String lastFlush) {}

  /** Whether the database's log is being read, and how much of it the deployment still needs. */
  public record LogRetentionStatus(
      boolean active, long retainedWalBytes, @JsonIgnore CapturedDatabase.DatabaseTerms words) {}

  /** Returns the texts of the problems. */
  @JsonProperty
  public List<String> problems() {
    return findings.stream().filter(StatusFinding::problem).map(StatusFinding::text).toList();
  }
}
