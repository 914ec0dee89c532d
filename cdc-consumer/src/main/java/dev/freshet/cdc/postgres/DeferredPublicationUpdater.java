package dev.freshet.cdc.postgres;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.Exceptions;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the publication's steps that must wait for a table's lock, on a thread and a connection of
 * its own. On the log reader's thread, the wait would hold every cache's mark back. It reports no
 * outcome: the catalog shows a step that was taken, and one that was not is worked out again.
 */
final class DeferredPublicationUpdater implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(DeferredPublicationUpdater.class);

  private final PostgresConnector connector;
  private final String name;
  private final Set<PostgresPublication.PublicationStep> pending = ConcurrentHashMap.newKeySet();
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(
          new ThreadFactoryBuilder().setNameFormat("freshet-publication").setDaemon(true).build());

  /** Null unless a step is being taken. */
  private volatile @Nullable SqlConnection waiting;

  DeferredPublicationUpdater(PostgresConnector connector, String name) {
    this.connector = connector;
    this.name = name;
  }

  /** Queues a step, unless it is queued or being taken. */
  void submit(PostgresPublication.PublicationStep step) {
    if (pending.add(step)) {
      thread.execute(() -> take(step));
    }
  }

  @Override
  public void close() {
    thread.shutdownNow();
    SqlConnection sql = waiting;
    if (sql != null) {
      try {
        sql.connection().unwrap(PGConnection.class).cancelQuery();
      } catch (SQLException e) {
        log.debug("The wait for a lock has ended already, or ends at its timeout", e);
      }
    }
  }

  private void take(PostgresPublication.PublicationStep step) {
    try (SqlConnection sql = connector.open()) {
      waiting = sql;
      PostgresPublication publication = new PostgresPublication(sql, name);
      if (!thread.isShutdown()) {
        publication.take(step, publication.autovacuumTimeout());
      }
    } catch (SQLException e) {
      log.debug("{} failed: {}", step.statement(), Exceptions.describe(e));
    } finally {
      waiting = null;
      pending.remove(step);
    }
  }
}
