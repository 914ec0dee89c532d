package dev.freshet.client.internal.jdbc;

import static java.util.stream.Collectors.joining;

import dev.freshet.client.internal.key.EncodedKey;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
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
record PostgresRowReader(Connection connection, Duration timeout) implements RowReader {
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
      statement.setString(1, SqlDialect.POSTGRESQL.name(table));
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
      TableName table, List<KeyMatch> matches, List<? extends EncodedKey<?>> keys, RowHandler rows)
      throws SQLException, IOException {
    new PostgresBatchQuery(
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
                            "select * from " + SqlDialect.POSTGRESQL.name(table) + " where ",
                            " limit 2")),
            matches.stream().map(KeyMatch::part).toList())
        .run(connection, keys, timeout, rows);
  }

  @Override
  public void fromQuery(
      NamedParameterQuery query,
      List<Integer> parts,
      List<? extends EncodedKey<?>> keys,
      RowHandler rows)
      throws SQLException, IOException {
    new PostgresBatchQuery(query::sql, parts).run(connection, keys, timeout, rows);
  }
}
