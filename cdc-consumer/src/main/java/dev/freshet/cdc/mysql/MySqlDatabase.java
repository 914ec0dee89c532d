package dev.freshet.cdc.mysql;

import dev.freshet.cdc.database.Capture;
import dev.freshet.cdc.database.CapturedDatabase;
import dev.freshet.cdc.database.Finding;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.settings.Deployment;
import dev.freshet.topics.Topics;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A deployment's MySQL or MariaDB database, in which Freshet makes one table. */
record MySqlDatabase(MySqlConnector connector, Deployment deployment, Supplier<Topics> topics)
    implements CapturedDatabase {

  @Override
  public List<Finding> check() {
    try (Sql sql = connector.open()) {

      List<Finding> findings =
          new ArrayList<>(
              new ServerCheck(sql, connector, BeatTable.of(sql, deployment)).findings());
      findings.addAll(new MySqlCatalog(sql, connector, deployment).check());
      return findings;
    } catch (SQLException e) {
      return List.of(Finding.unreachable(connector, e));
    }
  }

  @Override
  public Capture open(boolean elected) throws SQLException {
    return MySqlCapture.open(connector, deployment, topics, elected);
  }

  @Override
  public Words words() {
    return new Words("place in the binlog", "binlog", false);
  }

  @Override
  public Optional<Retention> retention() throws SQLException {
    try (Sql sql = connector.open()) {
      BeatTable beats = BeatTable.of(sql, deployment);
      if (!beats.exists()) {
        return Optional.empty();
      }
      Optional<Place> place = beats.place();
      OptionalLong ahead = place.isPresent() ? place.get().bytesAhead(sql) : OptionalLong.of(0);
      return Optional.of(new Retention(beats.isClaimed(), ahead.isEmpty(), ahead.orElse(0)));
    }
  }

  @Override
  public void uninstall(Consumer<String> removed) throws SQLException {
    try (Sql sql = connector.open()) {
      BeatTable beats = BeatTable.of(sql, deployment);
      if (beats.exists()) {
        beats.drop();
        removed.accept("table " + beats.name());
      }
    }
  }
}
