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
 * Runs the publication steps that must wait for a table's lock, on a thread ({@code
 * freshet-publication}) and a connection of its own. On the log handler thread, that wait would
 * delay every cache's mark.
 *
 * <p>No outcome is reported to {@link PostgresCatalogWatcher}, which submits the steps. A step that
 * succeeded shows in the catalog, and a step that failed is planned again.
 */
final class DeferredPublicationUpdater implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(DeferredPublicationUpdater.class);

  private final PostgresConnector connector;
  private final String name;
  private final Set<PostgresPublication.PublicationStep> pending = ConcurrentHashMap.newKeySet();
  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(
          new ThreadFactoryBuilder().setNameFormat("freshet-publication").setDaemon(true).build());

  /** The connection of the step that is running; null between steps. */
  private volatile @Nullable SqlConnection activeConnection;

  DeferredPublicationUpdater(PostgresConnector connector, String name) {
    this.connector = connector;
    this.name = name;
  }

  /** Queues a step, unless the same step is already queued or running. */
  void submit(PostgresPublication.PublicationStep step) {
    if (pending.add(step)) {
      executor.execute(() -> runStep(step));
    }
  }

  @Override
  public void close() {
    executor.shutdownNow();
    SqlConnection sql = activeConnection;
    if (sql != null) {
      try {
        sql.connection().unwrap(PGConnection.class).cancelQuery();
      } catch (SQLException e) {
        log.debug(
            "Could not cancel the publication step; it has already ended, or will end at its lock"
                + " timeout",
            e);
      }
    }
  }

  private void runStep(PostgresPublication.PublicationStep step) {
    try (SqlConnection sql = connector.open()) {
      activeConnection = sql;
      PostgresPublication publication = new PostgresPublication(sql, name);
      if (!executor.isShutdown()) {
        publication.runStep(step, publication.autovacuumTimeout());
      }
    } catch (SQLException e) {
      log.debug("{} failed: {}", step.statement(), Exceptions.describe(e));
    } finally {
      activeConnection = null;
      pending.remove(step);
    }
  }
}
