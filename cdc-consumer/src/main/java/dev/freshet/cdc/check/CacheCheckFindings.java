package dev.freshet.cdc.check;

import dev.freshet.cdc.database.CheckFinding;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheSource;
import dev.freshet.core.settings.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Collects the {@link CheckFinding}s about one cache. */
public final class CacheCheckFindings {
  private final String subject;
  private final Fingerprint cache;
  private final List<CheckFinding> all = new ArrayList<>();

  CacheCheckFindings(CacheSettings cache) {
    this.cache = cache.fingerprint();
    this.subject =
        cache.source() instanceof CacheSource.ExternalKeys external
            ? "evict " + external.template().text()
            : "cache " + cache.name();
  }

  /** Creates findings about the tags of a watched table. */
  public CacheCheckFindings() {
    this.cache = Fingerprint.STAMPS;
    this.subject = WatchReport.SUBJECT;
  }

  /** Returns the first problem, if there is any. */
  public Optional<SetupProblem> firstProblem() {
    return all.stream()
        .filter(CheckFinding::isProblem)
        .map(finding -> new SetupProblem(finding.text(), finding.fix()))
        .findFirst();
  }

  List<CheckFinding> all() {
    return all;
  }

  long problemCount() {
    return all.stream().filter(CheckFinding::isProblem).count();
  }

  void ok(String text) {
    all.add(CheckFinding.ok(subject, text));
  }

  /** Adds a warning about a risk or a cost. */
  public void warning(String text, String fix) {
    all.add(CheckFinding.warning(subject, text, fix));
  }

  /** Adds a {@link SetupProblem} as a warning. */
  public void warning(SetupProblem problem) {
    warning(problem.text(), problem.fix());
  }

  /** Adds a problem, which is something that would break a promise for this cache. */
  public void problem(String text, String fix) {
    all.add(CheckFinding.problem(subject, text, fix).confineTo(Set.of(cache)));
  }

  /** Adds a {@link SetupProblem} as a problem. */
  public void problem(SetupProblem problem) {
    problem(problem.text(), problem.fix());
  }
}
