package dev.freshet.client.internal.load;

import static java.util.Objects.requireNonNull;

import dev.freshet.client.internal.analysis.AnalysisScope;
import dev.freshet.client.internal.analysis.DependencyCollector;
import dev.freshet.client.internal.analysis.LoadDeclaration;
import dev.freshet.client.internal.observe.ObservedConnection;
import dev.freshet.client.internal.observe.ObservedThread;
import dev.freshet.client.internal.observe.SqlListener;
import dev.freshet.client.internal.observe.TransactionHistory;
import dev.freshet.client.internal.stamp.StampTaker;
import dev.freshet.client.internal.state.PerCacheComponents;
import dev.freshet.client.internal.state.StampServices;
import dev.freshet.core.mark.Mark;
import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.ConnectionOrigin;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.core.watch.StampList;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchCatalog;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the SQL of one load, from {@link #begin} to {@link #end}, on the loading thread. Before
 * each statement runs, this has it analysed and takes its stamps (rule 10). Whatever cannot be
 * proved becomes a finding, so no failure here reaches the application.
 */
final class LoadObservation implements SqlListener {
  private static final Logger log = LoggerFactory.getLogger(LoadObservation.class);

  /**
   * Every hit checks each of its entry's stamps, so past this many a load depends on whole tables.
   */
  private static final int MAX_ROW_TAGS = 200;

  /**
   * Each entry of a bulk load depends on all that the load has read, so the limit there is lower.
   */
  private static final int MAX_ROW_TAGS_IN_BULK = 32;

  /** After one of these findings, the load may have read anything that its session can. */
  private static final Set<FindingKind> OPAQUE =
      Set.of(
          FindingKind.UNANALYSABLE,
          FindingKind.UNKNOWN_FUNCTION,
          FindingKind.WRITE,
          FindingKind.OTHER_DATABASE,
          FindingKind.UNWATCHED_TABLE,
          FindingKind.NO_CATALOG,
          FindingKind.UNOBSERVED_SQL);

  private final PerCacheComponents cache;
  private final StampServices services;
  private final List<? extends LoadClaim<?>> claims;

  /** Without a lease nothing is stored, so the load needs no stamps. */
  private final boolean stores;

  private final LoadStamps stamps;
  private final Set<LoadFinding> findings = new LinkedHashSet<>();
  private final Set<Long> names = new HashSet<>();
  private final Set<ConnectionOrigin> origins = new HashSet<>();
  private final Map<ObservedConnection, ConnectionUse> uses = new HashMap<>();
  private final ObservedThread.OpenLoad registration;

  private StampTaker.@Nullable WatchState watchState;
  private boolean sessionsHavePrivateRows;
  private boolean switchedSession;

  private LoadObservation(
      PerCacheComponents cache,
      StampServices services,
      List<? extends LoadClaim<?>> claims,
      Class<?> owner) {
    this.cache = cache;
    this.services = services;
    this.claims = claims;
    this.stores = claims.stream().anyMatch(claim -> claim.lease() != null);
    this.stamps = new LoadStamps(services.taker());
    if (cache.settings().isObserved() && stores) {
      stamps.require(List.of(Tag.ofCache(cache.name())));
    }
    this.registration = ObservedThread.open(this, owner);
  }

  /**
   * Begins to observe the current thread; empty if the load's result goes only to its reader
   * anyway.
   *
   * @param owner the class whose code loads
   */
  static Optional<LoadObservation> begin(
      PerCacheComponents cache, List<? extends LoadClaim<?>> claims, Class<?> owner) {
    return Optional.ofNullable(cache.stamps())
        .filter(services -> claims.get(0).mark() != null)
        .map(services -> new LoadObservation(cache, services, claims, owner));
  }

  @Override
  public void beforeStatement(
      ObservedConnection connection, String sql, List<@Nullable Object> parameters) {
    try {
      ObservedThread.unobserved(
          () -> {
            uses.computeIfAbsent(connection, ConnectionUse::new).analyze(sql, parameters);
            return true;
          });
    } catch (SQLException | RuntimeException e) {
      // The application's statement meets the same failure, if it is the connection's.
      log.debug(
          "Cannot observe a statement of cache '{}': {}", cache.name(), e.getClass().getName());
      note(LoadFinding.of(FindingKind.SESSION_STATE));
    }
  }

  @Override
  public void note(LoadFinding finding) {
    findings.add(finding);
  }

  @Override
  public void noteSwitch() {
    switchedSession = true;
  }

  boolean hasSwitchedSession() {
    return switchedSession;
  }

  /** Stops observing. */
  LoadEvidence end() {
    registration.close();
    if (uses.isEmpty() && !cache.settings().isObserved()) {
      return LoadEvidence.NONE;
    }
    noteIf(uses.isEmpty(), FindingKind.NO_SQL);
    noteIf(registration.mayHaveForked(), FindingKind.OTHER_THREAD);
    noteIf(stamps.hasFailed(), FindingKind.NO_STAMP);
    noteIf(
        sessionsHavePrivateRows
            && findings.stream().map(LoadFinding::kind).anyMatch(OPAQUE::contains),
        FindingKind.SESSION_STATE);
    WatchCatalog catalog = watchState == null ? null : watchState.catalog();
    if (catalog == null) {
      noteIf(cache.settings().isObserved() && !uses.isEmpty(), FindingKind.NO_CATALOG);
    } else {
      claims.stream()
          .flatMap(claim -> stamps.tablesThatInvalidated(claim.earlierStamps(), catalog).stream())
          .forEach(table -> note(new LoadFinding(FindingKind.INVALIDATED, table.toString(), "")));
    }
    return new LoadEvidence(findings, StampList.of(catalog, names, stamps.tokens()), origins);
  }

  private void noteIf(boolean holds, FindingKind kind) {
    if (holds) {
      note(LoadFinding.of(kind));
    }
  }

  private StampTaker.WatchState watchState() {
    if (watchState == null) {
      LoadClaim<?> first = claims.get(0);
      boolean asksRedis = services.watches() && (stores || !Mark.NONE.equals(first.mark()));
      watchState =
          asksRedis
              ? services.taker().watchState(first.key().redisKey())
              : services.taker().lastWatchState();
    }
    return watchState;
  }

  private @Nullable LoadDeclaration declaration() {
    return cache.settings().isObserved()
        ? null
        : new LoadDeclaration(
            cache.settings(),
            claims.get(0).key().shape(),
            claims.stream().<List<?>>map(claim -> claim.key().keyValues()).toList());
  }

  /**
   * Whether a session leads to another server or database than the one whose changes are captured.
   */
  private boolean isElsewhere(SessionFacts facts) {
    WatchCatalog catalog = watchState().catalog();
    if (catalog != null
        && facts.syntax().dialect() == SqlDialect.POSTGRESQL
        && !catalog
            .database()
            .equals(facts.origin().resolvedNames().get(ConnectionOrigin.DATABASE))) {
      return true;
    }
    return Stream.of(requireNonNull(claims.get(0).mark()), watchState().mark())
        .flatMap(mark -> CapturedOrigin.parse(mark.origin()).stream())
        .anyMatch(captured -> !captured.sharesServerWith(facts.origin()));
  }

  /** The load's use of one connection. */
  private final class ConnectionUse implements DependencyCollector {
    private final ObservedConnection connection;
    private final TransactionHistory history;

    private @Nullable SessionFacts facts;
    private int factsVersion;

    /** The last transaction in which the load ran a statement here. */
    private int transaction = -1;

    /** Whether that transaction had run a query before the load began. */
    private boolean predatesLoad;

    /**
     * The number of stamps that had been taken when its snapshot began, or the maximum until then.
     */
    private int snapshotPosition;

    private boolean hasOneSnapshot;

    /** If set, the catalog does not describe the session's tables, so none may be looked into. */
    private boolean elsewhere;

    ConnectionUse(ObservedConnection connection) {
      this.connection = connection;
      this.history = connection.history();
    }

    void analyze(String sql, List<@Nullable Object> parameters) throws SQLException {
      boolean inTransaction = connection.isInTransaction();
      if (inTransaction && transaction != history.number()) {
        enterTransaction();
      }
      SessionFacts session;
      try {
        session = currentFacts();
      } catch (SQLFeatureNotSupportedException otherKindOfDatabase) {
        origins.add(SessionFacts.originOfOtherKind(connection.target()));
        note(LoadFinding.of(FindingKind.OTHER_DATABASE));
        return;
      }
      String isolation = session.isolation() + " " + history.namedIsolation();
      hasOneSnapshot =
          inTransaction && (isolation.contains("repeatable") || isolation.contains("serializable"));
      boolean readsUncommitted =
          session.syntax().dialect() == SqlDialect.MYSQL && isolation.contains("uncommitted");
      noteIf(readsUncommitted || (hasOneSnapshot && predatesLoad), FindingKind.UNSAFE_TRANSACTION);
      noteIf(session.isReplica(), FindingKind.REPLICA);
      elsewhere = isElsewhere(session);
      noteIf(elsewhere, FindingKind.OTHER_DATABASE);
      Set<String> temporary =
          session.syntax().dialect() == SqlDialect.MYSQL
              ? connection.habits().temporaryTables()
              : session.temporaryTables();
      AnalysisScope scope =
          new AnalysisScope(
              session.syntax(),
              session.searchPath(),
              temporary,
              watchState().catalog(),
              declaration());
      services.analyzer().analyze(sql, parameters, scope, lookupConnection(), this);
      beginSnapshot();
    }

    private void enterTransaction() {
      transaction = history.number();
      predatesLoad = history.hasSnapshot();
      snapshotPosition = Integer.MAX_VALUE;
      if (stores) {
        stamps.take(
            claims.stream()
                .map(LoadClaim::earlierStamps)
                .flatMap(earlier -> IntStream.range(0, earlier.size()).mapToObj(earlier::tag))
                .distinct()
                .limit(StampList.MAX_ITEMS)
                .toList());
      }
    }

    private SessionFacts currentFacts() throws SQLException {
      if (facts == null || factsVersion != history.settingsVersion()) {
        facts = SessionFacts.ask(connection.target());
        factsVersion = history.settingsVersion();
        origins.add(facts.origin());
        sessionsHavePrivateRows |= facts.hasRowSecurity() || connection.habits().setsVariables();
        if (facts.syntax().dialect() == SqlDialect.POSTGRESQL) {
          beginSnapshot();
        }
      }
      return facts;
    }

    private void beginSnapshot() {
      snapshotPosition = Math.min(snapshotPosition, stamps.position());
    }

    /** Returns the connection for key lookups, the first of which begins the snapshot. */
    private Connection lookupConnection() {
      InvocationHandler handler =
          (proxy, method, arguments) -> {
            if (Statement.class.isAssignableFrom(method.getReturnType())) {
              beginSnapshot();
            }
            try {
              return method.invoke(connection.target(), arguments);
            } catch (InvocationTargetException e) {
              throw e.getCause();
            }
          };
      return (Connection)
          Proxy.newProxyInstance(
              Connection.class.getClassLoader(), new Class<?>[] {Connection.class}, handler);
    }

    @Override
    public void note(LoadFinding finding) {
      findings.add(finding);
    }

    @Override
    public void dependOnName(long name) {
      if (names.size() < StampList.MAX_ITEMS) {
        names.add(name);
      } else if (!names.contains(name)) {
        note(new LoadFinding(FindingKind.UNANALYSABLE, "", "the number of names in the load"));
      }
    }

    @Override
    public void takeStamps(List<Tag> tags) {
      if (stores) {
        stamps.require(tags);
        noteIf(
            hasOneSnapshot && !stamps.wereTakenBefore(tags, snapshotPosition),
            FindingKind.LATE_STAMP);
      }
    }

    @Override
    public int rowTagsLeft() {
      int limit = claims.size() > 1 ? MAX_ROW_TAGS_IN_BULK : MAX_ROW_TAGS;
      return stores && !elsewhere ? Math.max(0, limit - stamps.rowTags()) : 0;
    }
  }
}
