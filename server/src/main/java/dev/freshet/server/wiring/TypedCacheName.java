package dev.freshet.server.wiring;

import com.google.common.collect.Sets;
import dev.freshet.client.internal.EntryJudge;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SpellingSuggester;
import dev.freshet.server.status.ClientReports;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A cache as an operator has named it on the command line. Under {@code watch} any name is a valid
 * cache, so only clients' reports can show that a name is misspelt.
 */
public record TypedCacheName(DeploymentSettings deployment, CacheSettings settings) {
  /** Throws if the settings allow no cache of this name. */
  public static TypedCacheName of(DeploymentSettings deployment, String name) {
    return new TypedCacheName(deployment, deployment.cache(name));
  }

  /**
   * Says why the name may be misspelt. Empty if the settings name the cache, or if a client has
   * reported it. Redis is asked only in the second case.
   */
  public Optional<String> doubt() {
    String name = settings.name();
    if (deployment.caches().containsKey(name)) {
      return Optional.empty();
    }
    ClientReports reports;
    try (ShardRouter shards = new ShardRouter(deployment)) {
      reports = ClientReports.read(shards);
    }
    if (reports.mentions(name)) {
      return Optional.empty();
    }
    Set<String> known =
        Sets.union(deployment.caches().keySet(), Set.copyOf(reports.observedCaches()));
    return Optional.of(
        "The settings name no cache '%s', and no client has reported one in the last day%s.%s"
            .formatted(
                name,
                reports.isComplete() ? "" : " to the shards that answer",
                known.isEmpty() ? "" : " " + SpellingSuggester.suggest(name, known)));
  }

  /** Throws {@link IllegalArgumentException} if there is a {@link #doubt}. */
  public void requireKnown() {
    doubt()
        .ifPresent(
            doubt -> {
              throw new IllegalArgumentException(doubt);
            });
  }

  /** Encodes a key as clients do. The values of {@code vary} may be left out. */
  public EntryJudge.ShapedName encode(ShardRouter shards, List<String> key) {
    return new EntryJudge(deployment.name(), settings)
        .nameOf(
            key,
            AllShardsQuery.any(shards, connection -> Mark.read(connection, settings.listedAs())));
  }
}
