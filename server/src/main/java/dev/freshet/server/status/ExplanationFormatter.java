package dev.freshet.server.status;

import static java.util.stream.Collectors.joining;

import dev.freshet.auditor.EntryExplanation;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.server.status.RecentLoads.CountedFinding;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Formats what {@code freshet explain} has found for a terminal. */
public final class ExplanationFormatter {
  private ExplanationFormatter() {}

  /** Describes a cache by its latest loads. */
  public static String ofCache(CacheSettings cache, Optional<RecentLoads> recent, long now) {
    String head =
        "Cache %s is %s, with a max-staleness of %d ms."
            .formatted(
                cache.name(),
                cache.isObserved() ? "observed" : "declared",
                cache.tuning().maxStaleness().toMillis());
    if (recent.isEmpty()) {
      return head
          + "\nNo client has reported a load of it in the last day, so nothing is known yet."
          + " Clients report a second after a load.";
    }
    RecentLoads loads = recent.get();
    List<String> lines = new ArrayList<>(List.of(head));
    lines.add(
        "This is from its latest %d load(s). The last was %s ago."
            .formatted(loads.loads(), span(now - loads.lastLoadMs())));
    int headLines = lines.size();
    Function<CountedFinding, String> line = finding -> line(finding, loads.loads());
    section(lines, "Mistakes in the declaration", loads.misdeclared(), line);
    section(lines, "Not stored, and so loaded for every read", loads.unshared(), line);
    section(lines, "Unvouched, and so served for max-staleness at most", loads.unvouched(), line);
    section(lines, "Tables", loads.tables(), line);
    section(
        lines,
        "Invalidated entries that were loaded again",
        loads.invalidatedBy(),
        finding -> finding.loads() + " by " + finding.subject());
    if (lines.size() == headLines) {
      lines.add("\n" + whyNoFindings(cache));
    }
    return String.join("\n", lines);
  }

  /** Describes what Redis holds for one key. */
  public static String ofKey(EntryExplanation.ExplainedKey key, long now) {
    if (key.entries().isEmpty()) {
      return "%s is a miss: Redis has no entry for it%s."
          .formatted(key.label(), key.loading() ? ", but a reader is loading it" : "");
    }
    List<String> parts = new ArrayList<>();
    for (EntryExplanation entry : key.entries()) {
      String variant =
          key.variants() == 0
              ? ""
              : " (variant %d of %d)".formatted(parts.size() + 1, key.variants());
      parts.add(describe(key.label() + variant, entry, now));
    }
    return String.join("\n\n", parts);
  }

  private static String describe(String label, EntryExplanation entry, long now) {
    List<String> lines = new ArrayList<>();
    lines.add(
        entry.hit()
            ? label + " is a hit."
            : label + " is a miss, because " + String.join(", and ", entry.missReasons()) + ".");
    lines.add(
        "  It was loaded %s ago, and %s."
            .formatted(
                span(now - entry.loadedMs()),
                entry.vouched() ? "is vouched for" : "is not vouched for"));
    entry.stamps().forEach(stamps -> lines.add("  " + describe(stamps)));
    return String.join("\n", lines);
  }

  private static String describe(EntryExplanation.TableStamps stamps) {
    String table = stamps.table() == null ? "a table that is no longer watched" : stamps.table();
    if (stamps.rows() == 0) {
      return table + ", as a whole: " + (stamps.wholeHolds() ? "holds" : "invalidated");
    }
    String state =
        !stamps.wholeHolds()
            ? "invalidated as a whole"
            : stamps.invalidatedRows() > 0
                ? stamps.invalidatedRows() + " invalidated"
                : stamps.rows() == 1 ? "holds" : "all hold";
    return "%s, %d row stamp(s)%s: %s"
        .formatted(
            table, stamps.rows(), stamps.column() == null ? "" : " on " + stamps.column(), state);
  }

  private static String whyNoFindings(CacheSettings cache) {
    if (cache.isObserved()) {
      return "Its loads read no table.";
    }
    return (cache.isLoadedByApplication()
            ? "Its loads ran no SQL on a DataSource from Freshet.observe, so nothing checks its"
                + " declaration."
            : "Freshet runs its SQL itself.")
        + " `freshet check` says how each declared table invalidates it.";
  }

  private static void section(
      List<String> lines,
      String title,
      List<CountedFinding> findings,
      Function<CountedFinding, String> line) {
    if (!findings.isEmpty()) {
      lines.add(findings.stream().map(line).collect(joining("\n  ", "\n" + title + "\n  ", "")));
    }
  }

  private static String line(CountedFinding finding, long loads) {
    return finding.text()
        + (finding.loads() == loads ? "" : " (%d of %d loads)".formatted(finding.loads(), loads))
        + (finding.fix().isEmpty() ? "" : "\n    fix: " + finding.fix());
  }

  private static String span(long millis) {
    long seconds = Math.max(0, millis) / 1_000;
    return seconds < 120 ? seconds + " s" : seconds / 60 + " min";
  }
}
