package dev.freshet.faults;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Multiset;
import dev.freshet.client.Source;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reads the history files of a run, checks them against the promises, and formats the results. */
final class FaultRunReport {
  private static final Duration RECENT = Duration.ofSeconds(10);

  private final NavigableMap<Long, RoundImpact> impacts = new TreeMap<>();
  private final CommitLog commitLog;
  private final List<PromiseChecker> promises;
  private final PromiseChecker cacheAside;

  /** The rows of one commit share its time. */
  private final NavigableSet<Long> commitTimes = new TreeSet<>();

  private final boolean hasLossyPromotion;
  private final Multiset<HistoryEvent.Cache> hitsByCache =
      EnumMultiset.create(HistoryEvent.Cache.class);
  private final Multiset<Source> reads = EnumMultiset.create(Source.class);
  private final Multiset<Source> recentReads = EnumMultiset.create(Source.class);

  FaultRunReport(Path folder, List<FaultRound> rounds, List<LostCommits> losses)
      throws IOException {
    rounds.forEach(round -> impacts.put(round.start(), new RoundImpact(round)));
    List<HistoryEvent> writes = new ArrayList<>();
    HistoryFile.read(folder, WriteWorkload.SUFFIX, writes::add);
    this.hasLossyPromotion = !losses.isEmpty();
    this.commitLog = new CommitLog(writes, losses);
    writes.stream()
        .filter(write -> write.kind() == HistoryEvent.Kind.WRITE)
        .forEach(write -> commitTimes.add(write.end()));
    this.cacheAside = PromiseChecker.cacheAside(commitLog);
    this.promises =
        List.of(
            PromiseChecker.boundedStaleness(commitLog),
            PromiseChecker.noStuckEntry(commitLog),
            PromiseChecker.readYourWrites(commitLog),
            PromiseChecker.oneLoad(),
            PromiseChecker.doNoHarm(
                event -> rounds.stream().anyMatch(round -> round.databaseMayFailAt(event.end()))));
    writes.forEach(this::accept);
    HistoryFile.read(folder, ReadWorkload.SUFFIX, this::accept);
  }

  /**
   * Returns whether the run passed. A run in which nothing was checked, nothing was cached, or a
   * lossy promotion lost nothing, proves nothing and so does not pass.
   */
  boolean isClean() {
    return promises.stream().allMatch(checker -> checker.checked() > 0 && checker.violations() == 0)
        && recentReads.containsAll(EnumSet.of(Source.NEAR, Source.REDIS))
        && reads.contains(Source.FILTER)
        && (!hasLossyPromotion || commitLog.lostWriteCount() > 0)
        && hitsByCache.containsAll(HistoryEvent.Cache.ofFreshet());
  }

  /** Returns tables in Markdown. */
  String text() {
    List<String> lines = new ArrayList<>(List.of(RoundImpact.HEADING));
    Multimaps.index(
            Iterables.filter(impacts.values(), impact -> impact.round().faults().size() <= 1),
            impact -> impact.round().name())
        .asMap()
        .values()
        .stream()
        .map(RoundImpact::row)
        .sorted()
        .forEach(lines::add);
    lines.add("\n| Source | Single reads | Of keys written in the 10 s before |\n|---|---|---|");
    Stream.of(Source.values())
        .forEach(
            source ->
                lines.add(
                    "| %s | %,d | %,d |"
                        .formatted(source, reads.count(source), recentReads.count(source))));
    lines.add("\n| Promise | Checked | Violations |\n|---|---|---|");
    for (PromiseChecker checker : Iterables.concat(promises, List.of(cacheAside))) {
      lines.add(
          "| %s | %,d | %,d |"
              .formatted(checker.promise(), checker.checked(), checker.violations()));
    }
    lines.add("");
    for (PromiseChecker checker : promises) {
      checker
          .examples()
          .forEach(
              event ->
                  lines.add(
                      "%s, under %s: %s"
                          .formatted(
                              checker.promise(),
                              impactAt(event.start())
                                  .map(impact -> impact.round().name())
                                  .orElse("none"),
                              event)));
    }
    lines.add("Hits by cache: " + hitsByCache + ".");
    lines.add(
        "Commits: %,d, or %,.0f a second with the outages counted. Lost by promotions: %,d."
            .formatted(commitTimes.size(), commitsPerSecond(), commitLog.lostWriteCount()));
    lines.add(
        "Faults: %d. Rounds: %d."
            .formatted(
                impacts.values().stream().mapToInt(impact -> impact.round().faults().size()).sum(),
                impacts.size()));
    return String.join("\n", lines);
  }

  /** Counts from the first round, because the applications are slow while their JVMs start. */
  private double commitsPerSecond() {
    NavigableSet<Long> during =
        commitTimes.tailSet(impacts.isEmpty() ? Long.MAX_VALUE : impacts.firstKey(), true);
    return during.size() < 2 ? 0 : during.size() * 1e9 / (during.last() - during.first());
  }

  private void accept(HistoryEvent event) {
    // Ignore loads and failures before the first round. While their JVMs start, the applications
    // time out, so their calls fail or bypass Redis.
    if (impactAt(event.start()).isEmpty()
        && EnumSet.of(
                HistoryEvent.Kind.LOAD,
                HistoryEvent.Kind.FAILED_READ,
                HistoryEvent.Kind.FAILED_WRITE)
            .contains(event.kind())) {
      return;
    }

    promises.forEach(checker -> checker.check(event));
    cacheAside.check(event);
    impactAt(event.end()).ifPresent(impact -> impact.accept(event, commitLog));
    Source source = event.source();
    if (event.kind() == HistoryEvent.Kind.READ && source != null) {
      reads.add(source);
      hitsByCache.add(event.cache(), source == Source.LOADER ? 0 : 1);
      recentReads.add(source, commitLog.wasWrittenWithin(RECENT, event) ? 1 : 0);
    }
  }

  /**
   * Returns the impact of the round that this time falls in. A round lasts until the next one
   * begins.
   */
  private Optional<RoundImpact> impactAt(long time) {
    return Optional.ofNullable(impacts.floorEntry(time)).map(Map.Entry::getValue);
  }
}
