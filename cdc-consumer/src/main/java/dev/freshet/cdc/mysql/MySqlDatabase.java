package dev.freshet.cdc.mysql;

import dev.freshet.cdc.database.CaptureSession;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.CheckFinding;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.topics.DeploymentTopics;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A deployment's MySQL or MariaDB database, in which Freshet creates only the {@link BeatTable}.
 */
record MySqlDatabase(
    MySqlConnector connector, DeploymentSettings deployment, Supplier<DeploymentTopics> topics)
    implements CapturedDatabase {

  @Override
  public List<CheckFinding> check() {
    try (SqlConnection sql = connector.open()) {

      List<CheckFinding> findings =
          new ArrayList<>(
              new MySqlServerCheck(sql, connector, BeatTable.of(sql, deployment)).findings());
      findings.addAll(new MySqlCatalogWatcher(sql, connector, deployment).check());
      return findings;
    } catch (SQLException e) {
      return List.of(CheckFinding.unreachable(connector, e));
    }
  }

  @Override
  public CaptureSession open(boolean elected) throws SQLException {
    return MySqlCaptureSession.open(connector, deployment, topics, elected);
  }

  @Override
  public DatabaseTerms terms() {
    return new DatabaseTerms("place in the binlog", "binlog", false);
  }

  @Override
  public Optional<LogRetention> retention() throws SQLException {
    try (SqlConnection sql = connector.open()) {
      BeatTable beatTable = BeatTable.of(sql, deployment);
      if (!beatTable.exists()) {
        return Optional.empty();
      }
      Optional<BinlogResumePoint> resumePoint = beatTable.readResumePoint();
      OptionalLong ahead =
          resumePoint.isPresent() ? resumePoint.get().bytesAhead(sql) : OptionalLong.of(0);
      return Optional.of(new LogRetention(beatTable.isClaimed(), ahead.isEmpty(), ahead.orElse(0)));
    }
  }

  @Override
  public void uninstall(Consumer<String> removed) throws SQLException {
    try (SqlConnection sql = connector.open()) {
      BeatTable beatTable = BeatTable.of(sql, deployment);
      if (beatTable.exists()) {
        beatTable.drop();
        removed.accept("table " + beatTable.name());
      }
    }
  }
}
