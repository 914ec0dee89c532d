package dev.freshet.cdc;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.freshet.cdc.database.Catalog;
import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Plan;
import dev.freshet.cdc.database.Transactions;
import dev.freshet.core.mark.Listing;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which caches a beat may list (rule 8). A cache in doubt is left out, while beats go on
 * for the others. It comes back with a flush, once it has a plan, its tables have held still for a
 * beat, and every transaction that the log may have missed has ended (rule 2).
 */
final class Coverage {
  private static final Logger log = LoggerFactory.getLogger(Coverage.class);

  /** A problem such as a lock or a missing right can go away with no change to any table. */
  private static final int BEATS_BETWEEN_RETRIES = 30;

  private record Doubt(String cause, Transactions.Barrier barrier) {}

  private final Catalog catalog;
  private final Transactions transactions;
  private final Map<Fingerprint, Doubt> doubts = new HashMap<>();

  /** Always read before the plans were made, so that DDL in between shows as a change. */
  private Map<Fingerprint, Catalog.State> states;

  private Catalog.Plans plans = new Catalog.Plans(Map.of(), List.of());
  private Routes routes = new Routes(Map.of());
  private int beatsSincePlanning;

  Coverage(Catalog catalog, Transactions transactions, Map<Fingerprint, String> checkpointed)
      throws SQLException {
    this.catalog = catalog;
    this.transactions = transactions;
    this.states = catalog.states();
    plan();
    Transactions.Barrier barrier = transactions.running();
    states.forEach(
        (cache, state) -> {
          String before = checkpointed.get(cache);
          if (before == null || !state.isStoredAs(before) || !plans.usable().containsKey(cache)) {
            String cause =
                before == null
                    ? "the cache is newly listed"
                    : "a table, view or function was altered while the cdc-consumer was stopped";
            doubts.put(cache, new Doubt(cause, barrier));
          }
        });
  }

  Routes routes() {
    return routes;
  }

  void doubtAll(String cause) throws SQLException {
    Doubt doubt = new Doubt(cause, transactions.running());
    states.keySet().forEach(cache -> doubts.put(cache, doubt));
  }

  /** Call it after a beat has passed the gate. The flushes must be published ahead of that beat. */
  Changes review() throws SQLException {
    Map<Fingerprint, Catalog.State> before = states;
    states = catalog.states();
    boolean retry = !plans.problems().isEmpty() && ++beatsSincePlanning >= BEATS_BETWEEN_RETRIES;
    if (retry || !states.equals(before)) {
      replan(before);
      return new Changes();
    }
    Changes flushes = new Changes();
    Map<Transactions.Barrier, Boolean> passed = new HashMap<>();
    for (Fingerprint cache : plans.usable().keySet()) {
      Doubt doubt = doubts.get(cache);
      if (doubt != null && hasPassed(doubt.barrier(), passed)) {
        doubts.remove(cache);
        flushes.flush(cache, doubt.cause());
      }
    }
    return flushes;
  }

  Listing listing() {
    return new Listing(
        ImmutableMap.copyOf(Maps.transformValues(listed(plans.usable()), Plan::shape)));
  }

  Map<Fingerprint, String> catalogs() {
    return ImmutableMap.copyOf(Maps.transformValues(listed(states), Catalog.State::stored));
  }

  private <V> Map<Fingerprint, V> listed(Map<Fingerprint, V> all) {
    return Maps.filterKeys(all, cache -> !doubts.containsKey(cache));
  }

  private void replan(Map<Fingerprint, Catalog.State> before) throws SQLException {
    Map<Fingerprint, Plan> oldPlans = plans.usable();
    plan();
    Transactions.Barrier barrier = transactions.running();
    states.forEach(
        (cache, state) -> {
          Catalog.State was = requireNonNull(before.get(cache));
          if (state.equals(was) && Objects.equals(oldPlans.get(cache), plans.usable().get(cache))) {
            return;
          }
          // Other DDL locks its table, and so leaves no writer behind that the log could miss.
          Doubt earlier = doubts.get(cache);
          boolean captured =
              earlier == null
                  && state.capture().equals(was.capture())
                  && tablesOf(oldPlans.get(cache)).containsAll(tablesOf(plans.usable().get(cache)));
          doubts.put(
              cache,
              new Doubt(
                  earlier == null ? state.changeSince(was) : earlier.cause(),
                  captured ? Transactions.Barrier.NONE : barrier));
        });
  }

  private void plan() throws SQLException {
    List<Finding> reported = plans.problems();
    plans = catalog.prepare();
    routes = new Routes(plans.usable());
    beatsSincePlanning = 0;
    for (Finding problem : plans.problems()) {
      if (!reported.contains(problem)) {
        log.error("{}: {} Fix: {}", problem.subject(), problem.text(), problem.fix());
      }
    }
  }

  private static List<TableName> tablesOf(@Nullable Plan plan) {
    return plan == null ? List.of() : plan.routes().stream().map(Plan.Route::table).toList();
  }

  private static boolean hasPassed(
      Transactions.Barrier barrier, Map<Transactions.Barrier, Boolean> asked) throws SQLException {
    Boolean passed = asked.get(barrier);
    if (passed == null) {
      passed = barrier.hasPassed();
      asked.put(barrier, passed);
    }
    return passed;
  }
}
