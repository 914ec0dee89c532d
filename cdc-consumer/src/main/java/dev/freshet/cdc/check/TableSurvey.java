package dev.freshet.cdc.check;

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

  /** Surveys every table of a database. */
  public static List<TableSurvey> of(Tables tables) throws SQLException {
    List<TableSurvey> surveys = new ArrayList<>();
    for (TableName table : tables.all()) {
      surveys.add(
          new TableSurvey(
              table,
              new CacheCheck(CacheSettings.ofTable(table), tables)
                  .problems().stream().map(Finding::text).findFirst()));
    }
    return surveys;
  }
}
