package dev.freshet.cdc.mysql.catalog;

import com.google.common.collect.Iterables;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A foreign key. If it has an action, a change to a parent row changes child rows, without the
 * binlog showing the child rows.
 */
public record ForeignKey(
    List<String> columns,
    TableName parent,
    List<String> referenced,
    ReferentialAction onDelete,
    ReferentialAction onUpdate) {

  private static final String NAME = "(?:`(?:[^`]|``)++`|\"(?:[^\"]|\"\")++\")";
  private static final Pattern ONE_NAME = Pattern.compile(NAME);
  private static final Pattern CONSTRAINT =
      Pattern.compile(
          "^  CONSTRAINT %1$s FOREIGN KEY \\((%2$s)\\) REFERENCES (%2$s)\\((%2$s)\\)(.*)"
              .formatted(NAME, "(?:" + NAME + "|[,. ])++"),
          Pattern.MULTILINE);

  public enum ReferentialAction {
    NONE,
    CASCADE,
    SET_NULL;

    private static ReferentialAction of(String rules, String event) {
      if (rules.contains(event + " CASCADE")) {
        return CASCADE;
      }
      return rules.contains(event + " SET") ? SET_NULL : NONE;
    }
  }

  /**
   * Returns a table's foreign keys. They are parsed from SHOW CREATE TABLE, because MariaDB's
   * catalog, and so its driver, hides foreign keys from a user who may only read.
   */
  static List<ForeignKey> allOf(SqlConnection sql, MySqlTableNaming names, TableName child)
      throws SQLException {
    String definition =
        sql.first("show create table " + SqlDialect.MYSQL.name(child), row -> row.getString(2))
            .orElseThrow();
    return CONSTRAINT
        .matcher(definition)
        .results()
        .map(
            key -> {
              List<String> parent = namesIn(key.group(2));
              return new ForeignKey(
                  namesIn(key.group(1)),
                  names.resolve(
                      new TableName(
                          parent.size() == 1 ? child.schema() : parent.get(0),
                          parent.get(parent.size() - 1))),
                  namesIn(key.group(3)),
                  ReferentialAction.of(key.group(4), "ON DELETE"),
                  ReferentialAction.of(key.group(4), "ON UPDATE"));
            })
        .toList();
  }

  boolean hasAction() {
    return onDelete != ReferentialAction.NONE || onUpdate != ReferentialAction.NONE;
  }

  /**
   * Returns the parent's columns that the given child columns reference; empty unless all of the
   * given columns are part of this foreign key.
   */
  Optional<List<String>> inParent(List<String> own) {
    List<Integer> positions = own.stream().map(this::positionOf).toList();
    return positions.contains(-1)
        ? Optional.empty()
        : Optional.of(positions.stream().map(referenced::get).toList());
  }

  boolean changesAnyOf(List<String> own) {
    return own.stream().anyMatch(column -> positionOf(column) >= 0);
  }

  private int positionOf(String column) {
    return Iterables.indexOf(columns, column::equalsIgnoreCase);
  }

  private static List<String> namesIn(String list) {
    return ONE_NAME
        .matcher(list)
        .results()
        .map(name -> MySqlTableNaming.unquoted(name.group()))
        .toList();
  }
}
