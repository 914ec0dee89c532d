package dev.freshet.spring;

import dev.freshet.core.settings.CacheSettings;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/**
 * Tells what the current thread's transaction allows. A hit must not hide the caller's own write. A
 * fill must hold only committed rows of the primary, read after the lease was taken.
 */
final class Transactions {
  private static final boolean JDBC =
      isPresent("org.springframework.jdbc.datasource.ConnectionHolder");
  private static final boolean JPA =
      isPresent("org.springframework.orm.jpa.EntityManagerHolder")
          && isPresent("jakarta.persistence.EntityManager");
  private static final boolean HIBERNATE = isPresent("org.hibernate.engine.spi.SessionImplementor");

  /** Elsewhere, a transaction's beginning is left alone, since its connection may be a lazy one. */
  private static final boolean MYSQL =
      isPresent("com.mysql.cj.jdbc.Driver") || isPresent("org.mariadb.jdbc.Driver");

  private Transactions() {}

  static void noteBeginning() {
    if (MYSQL) {
      connections().forEach(BoundConnection::noteBeginning);
    }
  }

  static Optional<Refusal> againstHit() {
    return mayWrite()
        ? gravest(/* toFills= */ false).filter(Refusal::forbidsHits)
        : Optional.empty();
  }

  /** Is asked once the turn has come, and before the method runs. */
  static Optional<Refusal> againstLoad(CacheSettings cache, List<Object> key) {
    return gravest(/* toFills= */ true)
        .or(
            () ->
                holdsRowsOf(cache, key)
                    ? Optional.of(Refusal.PERSISTENCE_CONTEXT)
                    : Optional.empty());
  }

  /** Is asked after the method. A snapshot that is new by then began after the lease was taken. */
  static Optional<Refusal> againstFill() {
    return gravest(/* toFills= */ true).filter(objection -> objection != Refusal.SNAPSHOT);
  }

  /** Is asked of a transaction that began within the method, and is about to commit. */
  static Optional<Refusal> againstSource() {
    return connections()
        .flatMap(connection -> connection.objections(/* toFills= */ true).stream())
        .filter(objection -> objection == Refusal.REPLICA || objection == Refusal.READ_UNCOMMITTED)
        .findFirst();
  }

  /** A load between the two runs may have stored the old rows again. */
  static void nowAndAfterCommit(Runnable invalidation) {
    invalidation.run();
    if (mayWrite() && TransactionSynchronizationManager.isSynchronizationActive()) {
      TransactionSynchronizationManager.registerSynchronization(new AfterCommit(invalidation));
    }
  }

  private static Optional<Refusal> gravest(boolean toFills) {
    Set<Refusal> all = EnumSet.noneOf(Refusal.class);
    List<BoundConnection> connections = connections().toList();
    connections.forEach(connection -> all.addAll(connection.objections(toFills)));
    if (connections.isEmpty() && TransactionSynchronizationManager.isActualTransactionActive()) {
      all.add(Refusal.UNKNOWN_TRANSACTION);
    }
    if (JPA
        && resources().filter(EntityManagerHolder.class::isInstance).count() > contexts().count()) {
      all.add(Refusal.UNKNOWN_TRANSACTION);
    }
    if (mayWrite() && contexts().anyMatch(PersistenceContext::hasPendingChanges)) {
      all.add(Refusal.WRITTEN);
    }
    return all.stream().findFirst();
  }

  /** MyBatis remembers the result of every query in a transaction, and does not show which. */
  private static boolean holdsRowsOf(CacheSettings cache, List<Object> key) {
    return resources()
            .anyMatch(
                resource ->
                    resource.getClass().getName().equals("org.mybatis.spring.SqlSessionHolder"))
        || contexts().anyMatch(context -> context.holdsRowsOf(cache, key));
  }

  private static boolean mayWrite() {
    return TransactionSynchronizationManager.isActualTransactionActive()
        && !TransactionSynchronizationManager.isCurrentTransactionReadOnly();
  }

  private static Stream<Object> resources() {
    return List.copyOf(TransactionSynchronizationManager.getResourceMap().values()).stream();
  }

  private static Stream<BoundConnection> connections() {
    return JDBC
        ? resources().flatMap(resource -> BoundConnection.of(resource).stream())
        : Stream.empty();
  }

  private static Stream<PersistenceContext> contexts() {
    return JPA && HIBERNATE
        ? resources().flatMap(resource -> PersistenceContext.of(resource).stream())
        : Stream.empty();
  }

  private static boolean isPresent(String type) {
    return ClassUtils.isPresent(type, Transactions.class.getClassLoader());
  }

  private record AfterCommit(Runnable invalidation) implements TransactionSynchronization {
    /** The application's own callbacks may read the cache. */
    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCommit() {
      invalidation.run();
    }

    @Override
    public void afterCompletion(int status) {
      if (status == STATUS_UNKNOWN) {
        invalidation.run();
      }
    }
  }
}
