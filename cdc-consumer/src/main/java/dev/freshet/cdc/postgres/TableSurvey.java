package dev.freshet.cdc.postgres;

import dev.freshet.cdc.database.Finding;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Whether one table could be a {@code table} cache as it stands.
 *
 * @param obstacle why not; empty if it could
 */
public record TableSurvey(TableName table, Optional<String> obstacle) {
  /** Surveys every table of the database. */
  public static List<TableSurvey> of(Connector connector) throws SQLException {
    try (Sql sql = connector.open()) {
      Tables tables = new Tables(sql);
      List<TableSurvey> surveys = new ArrayList<>();
      for (TableName table : Relation.userTables(sql)) {
        List<Finding> findings = new CacheCheck(CacheSettings.ofTable(table), tables).findings();
        surveys.add(
            new TableSurvey(
                table,
                findings.stream().filter(Finding::isProblem).map(Finding::text).findFirst()));
      }
      return surveys;
    }
  }
}
