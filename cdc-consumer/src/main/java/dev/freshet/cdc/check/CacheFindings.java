package dev.freshet.cdc.check;

import dev.freshet.cdc.database.CheckFinding;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheSource;
import dev.freshet.core.settings.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What has been found about one cache. */
public final class CacheFindings {
  private final String subject;
  private final Fingerprint cache;
  private final List<CheckFinding> all = new ArrayList<>();

  CacheFindings(CacheSettings cache) {
    this.cache = cache.fingerprint();
    this.subject =
        cache.origin() instanceof CacheSource.ExternalKeys foreign
            ? "evict " + foreign.template().text()
            : "cache " + cache.name();
  }

  List<CheckFinding> all() {
    return all;
  }

  long problems() {
    return all.stream().filter(CheckFinding::isProblem).count();
  }

  void ok(String text) {
    all.add(CheckFinding.ok(subject, text));
  }

  /** Notes a risk or a cost. */
  public void warning(String text, String fix) {
    all.add(CheckFinding.warning(subject, text, fix));
  }

  /** Notes an obstacle as a warning. */
  public void warning(SetupProblem obstacle) {
    warning(obstacle.text(), obstacle.fix());
  }

  /** Notes what would break a promise. */
  public void problem(String text, String fix) {
    all.add(CheckFinding.problem(subject, text, fix).confineTo(Set.of(cache)));
  }

  /** Notes an obstacle as a problem. */
  public void problem(SetupProblem obstacle) {
    problem(obstacle.text(), obstacle.fix());
  }
}
