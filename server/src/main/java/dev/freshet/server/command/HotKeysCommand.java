package dev.freshet.server.command;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import dev.freshet.core.entry.HotCopyKeys;
import dev.freshet.core.hot.HotKeyList;
import dev.freshet.core.hot.HotKeyView;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.PinnedKeys;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.ShardRouter;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheTuning;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.server.wiring.AllShardsQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(
    name = "hot-keys",
    description = "Lists the hot and the pinned keys, busiest first. It needs only Redis.",
    subcommands = {PinCommand.Pin.class, PinCommand.Unpin.class, RankingCommand.class})
final class HotKeysCommand extends ReportingCommand {
  /** The rate is null for a pinned key that is not also hot. */
  private record HotKeyLine(
      String cache, List<String> key, @Nullable Long rate, int copies, boolean pinned) {}

  @Override
  public Integer call() {
    DeploymentSettings deployment = settings().deployment();
    List<HotKeyLine> lines = new ArrayList<>();
    StringBuilder text = new StringBuilder();
    try (ShardRouter shards = new ShardRouter(deployment)) {
      SlotMap map = shards.map().join();
      Map<EntryName, Long> rates = AllShardsQuery.any(shards, HotKeyList::read);
      CompletableFuture<Set<EntryName>> pinsReply = new PinnedKeys(shards).read();
      Optional<String> pinsFailure = AllShardsQuery.failure(pinsReply);
      Set<EntryName> pins = pinsFailure.isEmpty() ? pinsReply.join() : Set.of();
      for (EntryName name : Sets.union(KeyCounts.busiest(rates, rates.size()).keySet(), pins)) {
        long rate = pins.contains(name) ? HotKeyView.PINNED : requireNonNull(rates.get(name));
        Optional<CacheTuning> settings = tuning(deployment, name);
        HotKeyLine line =
            new HotKeyLine(
                name.fingerprint().cache(),
                name.parts(),
                rates.get(name),
                settings
                    .map(
                        tuning -> HotCopyKeys.copyCount(map, rate, tuning.hotAbove().orElseThrow()))
                    .orElse(0),
                pins.contains(name));
        lines.add(line);
        text.append(
            "%s: %s, %s%s%n"
                .formatted(
                    name.label(),
                    line.rate() == null
                        ? "few reads"
                        : line.rate() == 0 ? "cooling" : line.rate() + " reads/s",
                    settings.isEmpty()
                        ? "ignored"
                        : describeMitigation(settings.get(), line.copies()),
                    line.pinned() ? ", pinned" : ""));
      }
      report(ImmutableMap.of("keys", lines), text + "" + lines.size() + " key(s)");
      pinsFailure.ifPresent(cause -> err().println("freshet: the pins cannot be read: " + cause));
      return pinsFailure.isEmpty() ? EXIT_OK : EXIT_PROBLEM;
    }
  }

  /**
   * Empty if the key's cache has {@code hot-above: off} or is not as these settings define it. A
   * pin may have outlived its cache's definition.
   */
  private static Optional<CacheTuning> tuning(DeploymentSettings deployment, EntryName name) {
    String cacheName = name.fingerprint().cache();
    boolean exists =
        deployment.caches().containsKey(cacheName)
            || (deployment.watch().isSet() && CacheSettings.isValidName(cacheName));
    return Optional.of(cacheName)
        .filter(same -> exists)
        .map(deployment::cache)
        .filter(cache -> cache.fingerprint().equals(name.fingerprint()))
        .map(CacheSettings::tuning)
        .filter(tuning -> tuning.hotAbove().isPresent());
  }

  private static String describeMitigation(CacheTuning tuning, int copies) {
    String copiesText = copies + (copies == 1 ? " copy" : " copies");
    if (tuning.near() == CacheTuning.NearPolicy.OFF) {
      return copiesText;
    }
    return copies == 0 ? "near cache" : "near cache or " + copiesText;
  }
}
