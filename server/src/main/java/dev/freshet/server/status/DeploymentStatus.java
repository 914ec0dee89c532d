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
 * What {@code freshet status} and the dashboard show. The components are those of its JSON, in
 * snake case; a figure that cannot be had is null.
 *
 * @param ok whether there is no problem
 * @param stalled the first stage that holds the pipeline up, even if no bound is passed yet
 * @param findings the problems and the warnings, each with its remedy
 * @param reachable for each system that is watched, whether it answers
 * @param slot null if there is none, or the database does not answer
 * @param keys apart from the rest, which holds none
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
    @JsonIgnore KeyStatus keys) {

  /** The answer to "is my cache fresh?" */
  public enum Verdict {
    /** Marks vouch for every cache within its bound, and nothing is amiss. */
    FRESH,
    /** They do, but something needs attention. */
    AT_RISK,
    /** They do not for some cache, whose readers keep the bound by loading. */
    BEHIND
  }

  /** The stages of the pipeline, in the order that a change takes. */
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
   * The age of the oldest mark, as the shares of three stages.
   *
   * @param logMs from a beat's commit until Kafka has it
   * @param kafkaMs from there until the first shard has it
   * @param shardsMs from there until the last has it
   * @param boundMs the least {@code max-staleness}
   */
  public record Lags(
      @Nullable Long logMs,
      @Nullable Long kafkaMs,
      @Nullable Long shardsMs,
      @Nullable Long boundMs) {}

  /** Something that an operator should know, and the command to run; that may be empty. */
  public record StatusFinding(boolean problem, String text, String remedy) {}

  /** One shard's mark. */
  public record ShardLag(
      String address, boolean up, @Nullable Long lagMs, long flushes, @Nullable String lastFlush) {}

  /** The deployment's place in the database's log. */
  public record LogRetentionStatus(
      boolean active, long retainedWalBytes, @JsonIgnore CapturedDatabase.DatabaseTerms words) {}

  /** Returns the texts of the problems. */
  @JsonProperty
  public List<String> problems() {
    return findings.stream().filter(StatusFinding::problem).map(StatusFinding::text).toList();
  }
}
