package dev.freshet.warmer.internal.keys;

import dev.freshet.core.key.KeyType;
import dev.freshet.core.sql.SqlDialect;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a {@link DatabaseKeyScan} does differently on each kind of database. */
interface PagingDialect {
  static PagingDialect of(SqlDialect dialect) {
    return switch (dialect) {
      case POSTGRESQL -> new PostgresPaging();
      case MYSQL -> new MySqlPaging();
    };
  }

  /** Returns an expression for the database's own text of a column, which a cursor keeps. */
  String cursorText(String column, KeyType type);

  /** Returns a condition that selects the rows after a cursor. */
  String afterCursor(List<String> columns);

  void bind(PreparedStatement statement, List<KeyType> types, List<String> cursor)
      throws SQLException;

  String explain(String query);

  long estimate(ResultSet plan) throws SQLException;

  final class PostgresPaging implements PagingDialect {
    private static final Pattern ESTIMATE = Pattern.compile("rows=(\\d{1,18})");

    @Override
    public String cursorText(String column, KeyType type) {
      return column + "::text";
    }

    @Override
    public String afterCursor(List<String> columns) {
      return "(%s) > (%s)"
          .formatted(
              String.join(", ", columns),
              String.join(", ", Collections.nCopies(columns.size(), "?")));
    }

    @Override
    public void bind(PreparedStatement statement, List<KeyType> types, List<String> cursor)
        throws SQLException {
      for (int i = 0; i < cursor.size(); i++) {
        SqlDialect.POSTGRESQL.bind(statement, i + 1, KeyType.TEXT, cursor.get(i));
      }
    }

    @Override
    public String explain(String query) {
      return "explain " + query;
    }

    @Override
    public long estimate(ResultSet plan) throws SQLException {
      Matcher rows = ESTIMATE.matcher(plan.next() ? plan.getString(1) : "");
      return rows.find() ? Long.parseLong(rows.group(1)) : 0;
    }
  }

  final class MySqlPaging implements PagingDialect {
    @Override
    public String cursorText(String column, KeyType type) {
      return (type == KeyType.BYTES ? "concat('0x', hex(%s))" : "cast(%s as char)")
          .formatted(column);
    }

    /** Compares column by column, because MySQL would use no index for a row comparison. */
    @Override
    public String afterCursor(List<String> columns) {
      String first = columns.get(0);
      return columns.size() == 1
          ? first + " > ?"
          : "(%1$s > ? or %1$s = ? and %2$s)"
              .formatted(first, afterCursor(columns.subList(1, columns.size())));
    }

    @Override
    public void bind(PreparedStatement statement, List<KeyType> types, List<String> cursor)
        throws SQLException {
      for (int i = 0; i < 2 * cursor.size() - 1; i++) {
        SqlDialect.MYSQL.bind(statement, i + 1, types.get(i / 2), cursor.get(i / 2));
      }
    }

    @Override
    public String explain(String query) {
      return "explain format=traditional " + query;
    }

    @Override
    public long estimate(ResultSet plan) throws SQLException {
      return plan.next() ? plan.getLong("rows") : 0;
    }
  }
}
