package dev.freshet.cdc;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.LogEvent.Cell;
import dev.freshet.cdc.database.LogEvent.Image;
import dev.freshet.cdc.database.LogEvent.NoText;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Turns a changed row into the entries that it named before and names now, or else a flush. */
final class Routes {
  private record Target(Fingerprint cache, KeyShape shape, Plan.Route route) {
    List<Cell> key(Image image) {
      return route.columns().stream().map(image::cell).toList();
    }

    void flush(Changes changes, String what) {
      changes.flush(cache, route.table() + " " + what);
    }
  }

  private final ListMultimap<TableName, Target> targets = ArrayListMultimap.create();

  Routes(Map<Fingerprint, Plan> plans) {
    plans.forEach(
        (cache, plan) ->
            plan.routes()
                .forEach(
                    route -> targets.put(route.table(), new Target(cache, plan.shape(), route))));
  }

  /**
   * A table that no plan knows may be ignored: if it belongs to a cache, the catalog has changed,
   * and that is found before the next beat.
   */
  void derive(LogEvent event, Changes changes) {
    if (event instanceof LogEvent.Insert insert) {
      targets
          .get(insert.table())
          .forEach(target -> invalidate(target, target.key(insert.after()), changes));
    } else if (event instanceof LogEvent.Update update) {
      targets.get(update.table()).forEach(target -> update(target, update, changes));
    } else if (event instanceof LogEvent.Delete delete) {
      targets
          .get(delete.table())
          .forEach(target -> invalidateOld(target, target.key(delete.before()), changes));
    } else if (event instanceof LogEvent.Truncate truncate) {
      targets.get(truncate.table()).forEach(target -> target.flush(changes, "was truncated"));
    }
  }

  private static void update(Target target, LogEvent.Update update, Changes changes) {
    List<Cell> after = target.key(update.after());
    List<Cell> before = update.before() == null ? after : target.key(update.before());
    invalidateOld(target, before, changes);
    if (!after.equals(before)) {
      // A large value that did not change is left out of the new image.
      List<Cell> completed =
          IntStream.range(0, after.size())
              .mapToObj(i -> after.get(i) == NoText.UNKNOWN ? before.get(i) : after.get(i))
              .toList();
      invalidate(target, completed, changes);
    }
  }

  private static void invalidateOld(Target target, List<Cell> key, Changes changes) {
    if (key.isEmpty() || target.route().oldKeyLogged()) {
      invalidate(target, key, changes);
    } else {
      target.flush(changes, "changed, and its old key is not logged");
    }
  }

  private static void invalidate(Target target, List<Cell> key, Changes changes) {
    if (key.isEmpty()) {
      target.flush(changes, "changed, and is a dependency without a key");
    } else if (key.contains(NoText.UNKNOWN)) {
      target.flush(changes, "changed, and the log does not show the key");
    } else if (!key.contains(NoText.NULL)) {
      name(target, key).ifPresent(changes::invalidate);
    }
  }

  /** Readers use the same encoder, so a key that it refuses, such as a NaN, has no entry. */
  private static Optional<EntryName> name(Target target, List<Cell> key) {
    List<String> values = key.stream().map(cell -> ((LogEvent.Text) cell).text()).toList();
    try {
      return Optional.of(EntryName.of(target.cache(), target.shape().canonical(values)));
    } catch (IllegalArgumentException refused) {
      return Optional.empty();
    }
  }
}
