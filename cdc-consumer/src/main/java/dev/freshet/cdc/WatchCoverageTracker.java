package dev.freshet.cdc;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.freshet.cdc.check.SetupProblem;
import dev.freshet.cdc.check.WatchReport;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.TransactionVisibility;
import dev.freshet.cdc.database.WatchPlan;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchCatalog;
import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedRelation;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.utils.Bytes;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which watched tables the catalog of a beat lists as watched (rules 8 and 11). A table
 * whose plan is new or has changed is listed as unwatched until every transaction that was running
 * at that moment has ended (rule 2). Its tags are then invalidated, and it is listed again. No
 * other table is affected.
 *
 * <p>{@link BeatCoverageTracker} calls this class on the log handler thread. That class answers for
 * gaps in the log, and for the tables of a run's first plan, by flushing {@link
 * Fingerprint#STAMPS}.
 */
final class WatchCoverageTracker {
  private static final Logger log = LoggerFactory.getLogger(WatchCoverageTracker.class);

  private final TransactionVisibility transactions;

  /** The tables that are not covered yet, with the oldest barrier first. */
  private final Map<TableName, TransactionVisibility.VisibilityBarrier> uncovered =
      new LinkedHashMap<>();

  private WatchPlan plan;
  private RowChangeRouter router;
  private String state = "";
  private Bytes encoded = Bytes.wrap(new byte[0]);

  WatchCoverageTracker(WatchPlan first, TransactionVisibility transactions) {
    this.transactions = transactions;
    this.plan = first;
    this.router = RowChangeRouter.toTags(first.tables().values());
    buildCatalog();
  }

  void route(LogEvent event, PendingInvalidations changes) {
    if (event instanceof LogEvent.SchemaChange ddl) {
      ddl.views().forEach(view -> changes.invalidate(Tag.ofTable(view).stampName()));
    } else {
      router.route(event, changes);
    }
  }

  /** Adopts the latest plan, and adds the invalidations that must precede the next beat. */
  void update(WatchPlan latest, PendingInvalidations changes) throws SQLException {
    boolean replanned = !latest.equals(plan);
    if (replanned) {
      adopt(latest, changes);
    }
    if (coverPassed(changes) || replanned) {
      buildCatalog();
    }
  }

  /** Returns the one text that a checkpoint keeps for all relations: an origin without a server. */
  String state() {
    return state;
  }

  Bytes encodedCatalog() {
    return encoded;
  }

  boolean catalogFits() {
    return encoded.get().length <= WatchCatalog.MAX_BYTES;
  }

  private void adopt(WatchPlan latest, PendingInvalidations changes) throws SQLException {
    uncovered.keySet().retainAll(latest.tables().keySet());
    List<TableName> changed =
        latest.tables().keySet().stream()
            .filter(table -> !Objects.equals(latest.tables().get(table), plan.tables().get(table)))
            .toList();
    if (!changed.isEmpty()) {
      TransactionVisibility.VisibilityBarrier barrier = transactions.barrierForRunning();
      changed.forEach(uncovered::remove);
      changed.forEach(table -> uncovered.put(table, barrier));
    }
    // A view may return with a definition that it once had, and must not revive entries of that
    // time.
    Set<WatchedRelation> known = new HashSet<>(plan.others());
    latest.others().stream()
        .filter(
            other -> other.kind() == WatchedRelation.RelationKind.VIEW && !known.contains(other))
        .forEach(view -> changes.invalidate(Tag.ofTable(view.name()).stampName()));
    // Once a relation is gone, its name means what it did before the relation came (rule 11).
    Sets.difference(plan.names(), latest.names())
        .forEach(gone -> changes.invalidate(Tag.ofTable(gone).stampName()));
    plan = latest;
    router = RowChangeRouter.toTags(latest.tables().values());
  }

  /** Covers the tables whose barriers have passed, and returns whether there were any. */
  private boolean coverPassed(PendingInvalidations changes) throws SQLException {
    TransactionVisibility.VisibilityBarrier passed = null;
    for (var waiting = uncovered.entrySet().iterator(); waiting.hasNext(); ) {
      Map.Entry<TableName, TransactionVisibility.VisibilityBarrier> next = waiting.next();
      if (!next.getValue().equals(passed) && !next.getValue().hasPassed()) {
        break;
      }
      passed = next.getValue();
      TableName table = next.getKey();
      changes.invalidate(Tag.ofTable(table).stampName());
      for (WatchedColumn column :
          requireNonNull(plan.tables().get(table)).columnRoutes().keySet()) {
        changes.invalidate(Tag.ofColumn(table, column.name()).stampName());
      }
      waiting.remove();
    }
    return passed != null;
  }

  private void buildCatalog() {
    WatchCatalog catalog = plan.catalogWithout(uncovered.keySet());
    String latest = catalog.origin("").text();
    if (latest.equals(state)) {
      return;
    }
    boolean fitted = catalogFits();
    state = latest;
    encoded = Bytes.wrap(catalog.encode());
    if (!catalogFits()) {
      log.warn("watch: The catalog is too large, so loads that read a view are unvouched");
      WatchCatalog smaller = plan.withoutViews().catalogWithout(uncovered.keySet());
      state = smaller.origin("").text();
      encoded = Bytes.wrap(smaller.encode());
    }
    if (fitted && !catalogFits()) {
      SetupProblem problem = WatchReport.tooLarge(encoded.get().length);
      log.error("watch: {} Fix: {}", problem.text(), problem.fix());
    }
  }
}
