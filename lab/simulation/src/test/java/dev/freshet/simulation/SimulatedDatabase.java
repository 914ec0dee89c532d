package dev.freshet.simulation;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.freshet.cdc.database.CaptureSession;
import dev.freshet.cdc.database.CatalogWatcher;
import dev.freshet.cdc.database.DatabaseSnapshot;
import dev.freshet.cdc.database.InvalidationPlan;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.cdc.database.TransactionVisibility;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.Fingerprint;
import dev.freshet.core.settings.TableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A database with one table of versions, a log and a replication slot. A commit is logged first,
 * and only later becomes visible and returns. A transaction's id is its position in the log.
 */
public final class SimulatedDatabase
    implements CaptureSession, CatalogWatcher, TransactionVisibility {
  static final int KEYS = 3;

  private static final TableName TABLE = new TableName("public", "item");

  private final SimulatedWorld world;
  private final List<Fingerprint> caches;
  private final List<LogEvent> log = new ArrayList<>();
  private final Set<Long> invisible = new HashSet<>();
  private final Set<Integer> locked = new HashSet<>();

  /** For each key, the time at which the commit of each version returned. */
  private final List<List<Long>> returned =
      Stream.<List<Long>>generate(() -> new ArrayList<>(List.of(Long.MIN_VALUE)))
          .limit(KEYS)
          .toList();

  private int slot;

  SimulatedDatabase(SimulatedWorld world, List<Fingerprint> caches) {
    this.world = world;
    this.caches = caches;
  }

  /** Returns the version that a query sees. */
  int version(int key) {
    return returned.get(key).size() - 1;
  }

  /** Returns the last version whose commit had returned before a time. */
  int versionBefore(int key, long nanos) {
    return (int) returned.get(key).stream().skip(1).filter(at -> at < nanos).count();
  }

  long lastReturn(int key) {
    return Math.max(0, Iterables.getLast(returned.get(key)));
  }

  boolean isIdle() {
    return invisible.isEmpty();
  }

  void update(int key, Duration held) {
    commit(
        List.of(key),
        held,
        new LogEvent.Update(log.size(), TABLE, null, column -> new LogEvent.TextCell("" + key)));
  }

  /** Changes every row, and logs only one whole-table event. */
  void rewrite() {
    commit(
        IntStream.range(0, KEYS).boxed().toList(),
        world.randomDelay(),
        new LogEvent.WholeTableChange(log.size(), TABLE, "was truncated"));
  }

  public List<LogEvent> log() {
    return log;
  }

  /** Returns where in the log a new reader begins. */
  public int slot() {
    return slot;
  }

  void loseSlot() {
    slot = log.size();
  }

  @Override
  public void commitBeat(String text) {
    int position = log.size();
    log.add(new LogEvent.BeatSeen(position, text, () -> slot = Math.max(slot, position)));
  }

  @Override
  public LongPredicate visible() {
    Set<Long> running = Set.copyOf(invisible);
    int next = log.size();
    return transaction -> transaction < next && !running.contains(transaction);
  }

  @Override
  public VisibilityBarrier barrierForRunning() {
    Set<Long> running = Set.copyOf(invisible);
    return () -> Collections.disjoint(running, invisible);
  }

  @Override
  public Map<Fingerprint, CatalogWatcher.CatalogState> states() {
    return Maps.toMap(caches, cache -> new CatalogWatcher.CatalogState("", "", "", Map.of()));
  }

  @Override
  public CachePlans prepare() {
    InvalidationPlan plan =
        new InvalidationPlan(
            new KeyShape(List.of("id"), List.of(KeyType.INTEGER)),
            List.of(
                new InvalidationPlan.Route(
                    TABLE,
                    InvalidationPlan.RouteTrigger.ANY,
                    new InvalidationPlan.DirectRoute(),
                    List.of("id"),
                    true,
                    List.of())));
    return new CachePlans(Maps.toMap(caches, cache -> plan), List.of());
  }

  @Override
  public String serverIdentity() {
    return "simulated";
  }

  @Override
  public CatalogWatcher catalog() {
    return this;
  }

  @Override
  public OriginSource origins() {
    return listed -> Map.of();
  }

  @Override
  public TransactionVisibility transactions() {
    return this;
  }

  @Override
  public DatabaseSnapshot snapshot() {
    throw new AssertionError("No cache has a `via` query");
  }

  @Override
  public LogReader read(boolean skipBacklog, LogReader.EventHandler handler) {
    throw new AssertionError("The log is read in steps");
  }

  @Override
  public void close() {}

  private void commit(List<Integer> keys, Duration held, LogEvent event) {
    if (!Collections.disjoint(keys, locked)) {
      return;
    }
    locked.addAll(keys);
    invisible.add(event.transaction());
    log.add(event);
    world.log(() -> "a commit on " + keys + " is logged");
    world.schedule(
        held,
        () -> {
          for (int key : keys) {
            returned.get(key).add(world.nanos());
            locked.remove(key);
            world.log(() -> "version " + version(key) + " of " + key + " returns");
          }
          invisible.remove(event.transaction());
        });
  }
}
