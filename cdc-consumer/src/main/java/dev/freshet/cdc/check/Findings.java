package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Finding;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Origin;
import java.util.ArrayList;
import java.util.List;

/** What has been found about one cache. */
final class Findings {
  private final String subject;
  private final List<Finding> all = new ArrayList<>();

  Findings(CacheSettings cache) {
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

  void warning(String text, String fix) {
    all.add(Finding.warning(subject, text, fix));
  }

  void problem(String text, String fix) {
    all.add(Finding.problem(subject, text, fix));
  }

  void problem(TableRules.Obstacle obstacle) {
    problem(obstacle.text(), obstacle.fix());
  }
}
