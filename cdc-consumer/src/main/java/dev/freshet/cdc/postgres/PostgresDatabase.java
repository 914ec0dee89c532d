package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Capture;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Sql;
import dev.freshet.cdc.database.WriteGuard;
import dev.freshet.core.settings.Deployment;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A deployment's PostgreSQL database, in which Freshet makes one slot and one publication. */
final class PostgresDatabase implements CapturedDatabase {
  private final PostgresConnector connector;
  private final Deployment deployment;

  PostgresDatabase(PostgresConnector connector, Deployment deployment) {
    this.connector = connector;
    this.deployment = deployment;
  }

  /** The name of the slot, of the publication, and of the prefix of beats. */
  static String objectName(Deployment deployment) {
    return CapturedDatabase.objectName(deployment.name());
  }

  @Override
  public List<Finding> check() {
    try (Sql sql = connector.open()) {
      List<Finding> findings =
          new ArrayList<>(new ServerCheck(sql, connector, objectName(deployment)).findings());
      if (sql.majorVersion() >= ServerCheck.OLDEST_VERSION) {
        findings.addAll(
            new PostgresCatalog(sql, deployment, connector.creates(), step -> {}).check());
      }
      return findings;
    } catch (SQLException e) {
      return List.of(Finding.unreachable(connector, e));
    }
  }

  @Override
  public Capture open(boolean elected) throws SQLException {
    return PostgresCapture.open(connector, deployment, elected);
  }

  @Override
  public Optional<Sql.Work<WriteGuard>> writeGuard() {
    return Optional.of(
        () -> new PublicationGuard(new Publication(connector.open(), objectName(deployment))));
  }

  @Override
  public Words words() {
    return new Words("slot", "WAL", true);
  }

  @Override
  public Optional<Retention> retention() throws SQLException {
    try (Sql sql = connector.open()) {
      return new Slot(sql, objectName(deployment))
          .state()
          .filter(Slot.State::ours)
          .map(Slot.State::retention);
    }
  }

  @Override
  public void uninstall(Consumer<String> removed) throws SQLException {
    String name = objectName(deployment);

    try (Sql sql = connector.open()) {
      if (new Slot(sql, name).drop()) {
        removed.accept("replication slot " + name);
      }
      if (new Publication(sql, name).drop()) {
        removed.accept("publication " + name);
      }
    }
  }
}
