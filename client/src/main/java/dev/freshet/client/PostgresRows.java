package dev.freshet.client;

import static java.util.stream.Collectors.joining;

import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.Dialect;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Reads any number of keys from PostgreSQL in one statement. */
record PostgresRows(Connection connection, Duration timeout) implements RowSource {
  private static final String PRIMARY_KEY =
      """
      select a.attname
      from pg_catalog.pg_index i
        cross join unnest(i.indkey) with ordinality k (attnum, position)
        join pg_catalog.pg_attribute a on a.attrelid = i.indrelid and a.attnum = k.attnum
      where i.indrelid = ?::regclass and i.indisprimary and k.position <= i.indnkeyatts
      order by k.position\
      """;

  @Override
  public List<String> primaryKey(TableName table) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(PRIMARY_KEY)) {
      statement.setString(1, Dialect.POSTGRESQL.name(table));
      ResultSet rows = statement.executeQuery();
      List<String> columns = new ArrayList<>();
      while (rows.next()) {
        columns.add(rows.getString(1));
      }
      return columns;
    }
  }

  @Override
  public void fromTable(
      TableName table, List<Match> matches, List<? extends Key<?>> keys, Rows rows)
      throws SQLException, IOException {
    new KeyedQuery(
            parameter ->
                IntStream.range(0, matches.size())
                    .mapToObj(
                        i ->
                            (matches.get(i).folded() ? "lower(%s::text) = lower(%s)" : "%s = %s")
                                .formatted(
                                    TableName.quote(matches.get(i).column()), parameter.apply(i)))
                    .collect(
                        joining(
                            " and ",
                            "select * from " + Dialect.POSTGRESQL.name(table) + " where ",
                            " limit 2")),
            matches.stream().map(Match::part).toList())
        .run(connection, keys, timeout, rows);
  }

  @Override
  public void fromQuery(Query query, List<Integer> parts, List<? extends Key<?>> keys, Rows rows)
      throws SQLException, IOException {
    new KeyedQuery(query::sql, parts).run(connection, keys, timeout, rows);
  }
}
