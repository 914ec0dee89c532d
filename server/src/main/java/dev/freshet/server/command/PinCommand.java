package dev.freshet.server.command;

import com.google.common.base.Preconditions;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import dev.freshet.core.hot.PinnedKeys;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.server.wiring.AllShardsQuery;
import dev.freshet.server.wiring.TypedCacheName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import picocli.CommandLine.Command;

/** A command that changes whether one key is pinned. */
abstract class PinCommand extends KeyCommand {
  @Command(name = "pin", description = "Treats a key as hot until it is unpinned.")
  static final class Pin extends PinCommand {
    @Override
    public Integer call() {
      DeploymentSettings deployment = settings().deployment();
      CacheSettings settings = deployment.cache(cache);
      Preconditions.checkArgument(
          settings.tuning().hotAbove().isPresent(),
          "Cache '%s' has `hot-above: off`, so its readers ignore pins",
          cache);
      try (ShardRouter shards = new ShardRouter(deployment)) {
        List<String> parts =
            canonical(shards, TypedCacheName.of(deployment, cache))
                .orElseThrow(
                    () ->
                        new IllegalStateException(
                            "no mark lists this cache yet, so the types of its key are unknown;"
                                + " start `freshet run`"));
        EntryName name = EntryName.of(settings.fingerprint(), parts);
        PinnedKeys pins = new PinnedKeys(shards);
        Preconditions.checkState(
            Sets.union(pins.read().join(), Set.of(name)).size() <= PinnedKeys.MAX_PINS,
            "%s keys are pinned, which is the limit; unpin one first",
            PinnedKeys.MAX_PINS);
        pins.add(name).join();
        report(
            ImmutableMap.of("cache", cache, "key", parts, "pinned", true),
            "Pinned " + name.label());
      }
      return exitStatus(TypedCacheName.of(deployment, cache), true);
    }
  }

  @Command(name = "unpin", description = "Leaves a key to the detector again.")
  static final class Unpin extends PinCommand {
    /** Also finds the pin of a cache that has since been redefined or removed. */
    @Override
    public Integer call() {
      DeploymentSettings deployment = settings().deployment();
      try (ShardRouter shards = new ShardRouter(deployment)) {
        PinnedKeys pins = new PinnedKeys(shards);
        Set<EntryName> all = pins.read().join();
        List<EntryName> found = matching(all, key);
        if (found.isEmpty()) {
          found =
              matching(all, canonical(shards, TypedCacheName.of(deployment, cache)).orElse(key));
        }
        found.forEach(name -> pins.remove(name).join());
        report(
            ImmutableMap.of(
                "cache", cache, "key", key, "pinned", false, "was_pinned", !found.isEmpty()),
            found.isEmpty() ? "That key was not pinned" : "Unpinned " + found.get(0).label());
        return found.isEmpty() ? exitStatus(TypedCacheName.of(deployment, cache), true) : EXIT_OK;
      }
    }

    private List<EntryName> matching(Set<EntryName> pins, List<String> parts) {
      return pins.stream()
          .filter(
              pin ->
                  pin.fingerprint().cache().equals(cache)
                      && EntryName.of(pin.fingerprint(), parts).equals(pin))
          .toList();
    }
  }

  /** Returns the key as clients spell it; empty if no mark lists the cache. */
  final Optional<List<String>> canonical(ShardRouter shards, TypedCacheName typed) {
    CacheSettings settings = typed.settings();
    if (settings.isObserved()) {
      return Optional.of(typed.encode(shards, key).name().parts());
    }
    Mark mark = AllShardsQuery.any(shards, link -> Mark.read(link, settings.fingerprint()));
    return Optional.ofNullable(mark.coverage()).map(coverage -> coverage.shape().canonical(key));
  }
}
