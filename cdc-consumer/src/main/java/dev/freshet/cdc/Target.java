package dev.freshet.cdc;

import com.google.common.collect.Lists;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.LogEvent.Cell;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.key.Collation;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.Fingerprint;
import java.util.List;
import java.util.stream.IntStream;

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
    if (!key.stream().allMatch(LogEvent.Text.class::isInstance)) {
      return;
    }
    try {
      List<String> parts =
          shape.canonical(key.stream().map(cell -> ((LogEvent.Text) cell).text()).toList());
      if (shape.isCollated()) {
        invalidateSpellings(changes, parts);
      } else {
        changes.invalidate(EntryName.of(cache, parts));
      }
    } catch (IllegalArgumentException refused) {
      // No reader can have stored it.
    }
  }

  /** See {@link Collation}. */
  private void invalidateSpellings(Changes changes, List<String> parts) {
    if (parts.contains(Collation.UNKNOWN)) {
      flush(changes, "changed, and its key has a character whose equals are not known");
      return;
    }
    List<List<String>> choices =
        IntStream.range(0, parts.size())
            .mapToObj(
                i ->
                    shape.types().get(i).isCollated()
                        ? List.of(parts.get(i), Collation.UNKNOWN)
                        : List.of(parts.get(i)))
            .toList();
    Lists.cartesianProduct(choices).forEach(each -> changes.invalidate(EntryName.of(cache, each)));
  }
}
