package dev.freshet.auditor;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterators;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.RateLimiter;
import dev.freshet.client.FreshCache;
import dev.freshet.core.ops.AuditResult;
import dev.freshet.core.redis.Shard;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.DeploymentSettings;
import java.math.RoundingMode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** Compares what Redis holds with the database, a pass for each call. */
public final class EntryVerifier {
  private static final int MOST_PER_BATCH = 100;

  private final DeploymentSettings deployment;
  private final ShardRouter shards;
  private final Map<String, FreshCache<List<String>, String>> caches;
  private final VerifyOptions options;
  private final RateLimiter rate;

  /**
   * How to go about it.
   *
   * @param sample how many entries to compare in all; empty for every one
   * @param rate the most entries to compare in a second
   */
  public record VerifyOptions(OptionalInt sample, int rate, boolean repair) {}

  /**
   * What a pass found.
   *
   * @param obstacles for each shard or cache that was not wholly judged, the first reason
   */
  public record VerifyReport(Map<String, AuditResult> caches, Map<String, Throwable> obstacles) {}

  /** Takes the opened caches by name. */
  public EntryVerifier(
      DeploymentSettings deployment,
      ShardRouter shards,
      Map<String, FreshCache<List<String>, String>> caches,
      VerifyOptions options) {
    this.deployment = deployment;
    this.shards = shards;
    this.caches = caches;
    this.options = options;
    this.rate = RateLimiter.create(options.rate());
  }

  /** Makes one pass, and leaves its findings in Redis for {@code status} and the dashboard. */
  public VerifyReport pass() {
    Map<String, Throwable> obstacles = new LinkedHashMap<>();
    Map<String, CacheVerification> trials = new LinkedHashMap<>();
    caches.forEach(
        (name, cache) ->
            trials.put(
                name,
                new CacheVerification(
                    cache,
                    options.repair(),
                    cause -> obstacles.putIfAbsent("cache " + name, cause))));
    List<Shard> all = shards.map().join().shards();
    for (Shard shard : all) {
      try {
        EntryScanner census =
            new EntryScanner(
                deployment.name(),
                caches.keySet().stream().map(deployment::cache).toList(),
                shards.link(shard).join(),
                rate);
        census
            .unlisted()
            .forEach(
                name ->
                    obstacles.putIfAbsent(
                        "cache " + name,
                        new IllegalStateException(
                            "the mark of " + shard + " does not list it; see `freshet status`")));
        compare(
            options.sample().isEmpty()
                ? census.all()
                : census.sample(
                    IntMath.divide(options.sample().getAsInt(), all.size(), RoundingMode.UP)),
            trials);
      } catch (CompletionException e) {
        obstacles.put("shard " + shard, e);
      }
    }
    Map<String, AuditResult> audits =
        ImmutableMap.copyOf(Maps.transformValues(trials, CacheVerification::conclude));
    audits.forEach((name, audit) -> publish(name, audit, obstacles));
    return new VerifyReport(audits, obstacles);
  }

  private void compare(Stream<AuditedEntry> subjects, Map<String, CacheVerification> trials) {
    int size = Ints.constrainToRange(options.rate() / 10, 1, MOST_PER_BATCH);
    Iterators.partition(subjects.iterator(), size)
        .forEachRemaining(
            batch -> {
              rate.acquire(batch.size());
              Multimaps.asMap(Multimaps.index(batch, AuditedEntry::cache))
                  .forEach((cache, own) -> requireNonNull(trials.get(cache)).compare(own));
            });
  }

  /**
   * A pass that did not see every entry, and found nothing, must not hide what an earlier one
   * found.
   */
  private void publish(String cache, AuditResult audit, Map<String, Throwable> obstacles) {
    boolean hindered =
        obstacles.keySet().stream()
            .anyMatch(what -> what.startsWith("shard ") || what.equals("cache " + cache));
    try {
      Optional<AuditResult> earlier =
          Optional.ofNullable(AuditResult.read(shards).join().get(cache));
      boolean hides =
          options.sample().isPresent()
              && earlier.filter(last -> last.count(AuditResult.AuditOutcome.STUCK) > 0).isPresent();
      if (!(hindered || hides) || !audit.examples().isEmpty()) {
        earlier.map(audit::after).orElse(audit).write(shards, cache).join();
      }
    } catch (CompletionException e) {
      obstacles.putIfAbsent("cache " + cache, e);
    }
  }
}
