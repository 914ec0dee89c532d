package dev.freshet.server;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Sets;
import dev.freshet.core.entry.Copies;
import dev.freshet.core.hot.HotKeys;
import dev.freshet.core.hot.HotList;
import dev.freshet.core.hot.KeyCounts;
import dev.freshet.core.hot.Pins;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.redis.Shards;
import dev.freshet.core.redis.SlotMap;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Deployment;
import dev.freshet.core.settings.Tuning;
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
  private record Line(
      String cache, List<String> key, @Nullable Long rate, int copies, boolean pinned) {}

  @Override
  public Integer call() {
    Deployment deployment = setup().deployment();
    List<Line> lines = new ArrayList<>();
    StringBuilder text = new StringBuilder();
    try (Shards shards = new Shards(deployment)) {
      SlotMap map = shards.map().join();
      Map<EntryName, Long> rates = EveryShard.any(shards, HotList::read);
      CompletableFuture<Set<EntryName>> pinning = new Pins(shards).read();
      Optional<String> unknown = EveryShard.failure(pinning);
      Set<EntryName> pins = unknown.isEmpty() ? pinning.join() : Set.of();
      for (EntryName name : Sets.union(KeyCounts.busiest(rates, rates.size()).keySet(), pins)) {
        long rate = pins.contains(name) ? HotKeys.PINNED : requireNonNull(rates.get(name));
        Optional<Tuning> settings = tuning(deployment, name);
        Line line =
            new Line(
                name.fingerprint().cache(),
                name.parts(),
                rates.get(name),
                settings
                    .map(tuning -> Copies.number(map, rate, tuning.hotAbove().orElseThrow()))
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
                    settings.isEmpty() ? "ignored" : remedy(settings.get(), line.copies()),
                    line.pinned() ? ", pinned" : ""));
      }
      report(ImmutableMap.of("keys", lines), text + "" + lines.size() + " key(s)");
      unknown.ifPresent(cause -> err().println("freshet: the pins cannot be read: " + cause));
      return unknown.isEmpty() ? FINE : PROBLEM;
    }
  }

  /** A pin may have outlived its cache's definition. */
  private static Optional<Tuning> tuning(Deployment deployment, EntryName name) {
    return deployment.caches().values().stream()
        .filter(cache -> cache.fingerprint().equals(name.fingerprint()))
        .map(CacheSettings::tuning)
        .filter(tuning -> tuning.hotAbove().isPresent())
        .findAny();
  }

  private static String remedy(Tuning tuning, int copies) {
    String spread = copies + (copies == 1 ? " copy" : " copies");
    if (tuning.near() == Tuning.Near.OFF) {
      return spread;
    }
    return copies == 0 ? "near cache" : "near cache or " + spread;
  }
}
