package dev.freshet.cdc;

import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.LogEvent.Cell;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;

/** One route of one cache. */
record Target(Fingerprint cache, KeyShape shape, Plan.Route route) {
  List<Cell> cells(LogEvent.Image row) {
    return route.columns().stream().map(row::cell).toList();
  }

  void flush(Changes changes, String what) {
    changes.flush(cache, route.table() + " " + what);
  }

  /** A NULL names no entry. Nor does what the readers' own encoder refuses, such as a NaN. */
  void invalidate(Changes changes, List<Cell> key) {
    if (key.contains(LogEvent.NoText.NULL)) {
      return;
    }
    List<String> values = key.stream().map(cell -> ((LogEvent.Text) cell).text()).toList();
    try {
      changes.invalidate(EntryName.of(cache, shape.canonical(values)));
    } catch (IllegalArgumentException refused) {
      // No reader can have stored it.
    }
  }
}
