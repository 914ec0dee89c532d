package dev.freshet.cdc.check;

import dev.freshet.cdc.database.Finding;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** What has been found about one cache. */
public final class Findings {
  private final String subject;
  private final Fingerprint cache;
  private final List<Finding> all = new ArrayList<>();

  Findings(CacheSettings cache) {
    this.cache = cache.fingerprint();
    this.subject =
        cache.origin() instanceof Origin.Foreign foreign
            ? "evict " + foreign.template().text()
            : "cache " + cache.name();
  }

  List<Finding> all() {
    return all;
  }

  long problems() {
    return all.stream().filter(Finding::isProblem).count();
  }

  void ok(String text) {
    all.add(Finding.ok(subject, text));
  }

  /** Notes a risk or a cost. */
  public void warning(String text, String fix) {
    all.add(Finding.warning(subject, text, fix));
  }

  /** Notes an obstacle as a warning. */
  public void warning(Obstacle obstacle) {
    warning(obstacle.text(), obstacle.fix());
  }

  /** Notes what would break a promise. */
  public void problem(String text, String fix) {
    all.add(Finding.problem(subject, text, fix).confineTo(Set.of(cache)));
  }

  /** Notes an obstacle as a problem. */
  public void problem(Obstacle obstacle) {
    problem(obstacle.text(), obstacle.fix());
  }
}
