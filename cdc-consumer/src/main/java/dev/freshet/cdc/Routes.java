package dev.freshet.cdc;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.LogEvent.Cell;
import dev.freshet.cdc.database.LogEvent.NoText;
import dev.freshet.cdc.database.Plan;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Turns a changed row into the entries that it named before and names now, or else a flush. */
final class Routes {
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
      targets(insert.table(), Plan.On.ANY)
          .forEach(target -> follow(target, target.cells(insert.after()), event, changes));
    } else if (event instanceof LogEvent.Update update) {
      targets(update.table(), Plan.On.UPDATE).forEach(target -> update(target, update, changes));
    } else if (event instanceof LogEvent.Delete delete) {
      targets(delete.table(), Plan.On.DELETE)
          .forEach(target -> followOld(target, target.cells(delete.before()), event, changes));
    } else if (event instanceof LogEvent.Wholesale all) {
      targets.get(all.table()).forEach(target -> target.flush(changes, all.cause()));
    } else if (event instanceof LogEvent.Redefinition redefinition) {
      changes.flush(redefinition.cache(), "a view or function that it may use was redefined");
    }
  }

  private Iterable<Target> targets(TableName table, Plan.On change) {
    return Iterables.filter(
        targets.get(table),
        target -> target.route().on() == Plan.On.ANY || target.route().on() == change);
  }

  private static void update(Target target, LogEvent.Update update, Changes changes) {
    List<String> watched = target.route().watched();
    if (!watched.isEmpty() && watched.stream().allMatch(column -> keeps(update, column))) {
      return;
    }
    List<Cell> after = target.cells(update.after());
    List<Cell> before = update.before() == null ? after : target.cells(update.before());
    followOld(target, before, update, changes);
    if (!after.equals(before)) {
      List<Cell> completed =
          IntStream.range(0, after.size())
              .mapToObj(i -> after.get(i) == NoText.UNCHANGED ? before.get(i) : after.get(i))
              .toList();
      follow(target, completed, update, changes);
    }
  }

  /** Only for a column whose old value is logged. */
  private static boolean keeps(LogEvent.Update update, String column) {
    Cell after = update.after().cell(column);
    return update.before() == null
        || after == NoText.UNCHANGED
        || (after != NoText.UNKNOWN && after.equals(update.before().cell(column)));
  }

  private static void followOld(Target target, List<Cell> cells, LogEvent event, Changes changes) {
    if (target.route().oldValuesLogged()) {
      follow(target, cells, event, changes);
    } else {
      target.flush(changes, "changed, and its old key is not logged");
    }
  }

  private static void follow(Target target, List<Cell> cells, LogEvent event, Changes changes) {
    Plan.Way way = target.route().way();
    if (way instanceof Plan.Flush flush) {
      target.flush(changes, flush.cause());
    } else if (cells.contains(NoText.UNKNOWN) || cells.contains(NoText.UNCHANGED)) {
      target.flush(changes, "changed, and the log does not show the key");
    } else if (way instanceof Plan.Via) {
      changes.ask(new Questions.Question(target, cells, event.transaction()));
    } else {
      target.invalidate(changes, cells);
    }
  }
}
