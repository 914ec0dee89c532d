package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.database.Plan;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A {@code via} query, as the server understands it.
 *
 * @param key its result's columns, in the order of the cache's key
 * @param reads the tables that it names
 */
record ViaQuery(Plan.Via plan, List<Column> key, List<TableName> reads) {
  private static final String RESULT = Sql.load("result-column.sql");

  /**
   * Has the server parse and plan the query. The table must have a column for each parameter.
   *
   * @throws SQLException if the query is refused, or its result is no key
   */
  static ViaQuery describe(Sql sql, Dependency.Via via, Relation table, List<String> cacheKey)
      throws SQLException {
    Query query = via.query();
    List<String> parameters = parametersOf(via);
    List<String> types =
        query.parameters().stream()
            .map(name -> table.column(name).orElseThrow().declaredType())
            .toList();
    String probe = query.sql(i -> "(null::" + types.get(i) + ")");
    Reading reading = Reading.of(sql, probe, probe, 0);
    List<Integer> order = order(reading.labels(), cacheKey);
    String result = "freshet_key " + aliases(cacheKey.size());
    List<Column> key = new ArrayList<>();
    for (int i : order) {
      key.add(
          sql.first(
                  RESULT.formatted("freshet_key.freshet_" + i, probe, result),
                  Column::read,
                  reading.labels().get(i))
              .orElseThrow());
    }
    // The JSON form of a value is the one that keys are read from, whatever DateStyle says.
    String statement =
        """
        select distinct %s
        from rows from (%s) freshet_row %s, lateral (%s
        ) %s limit %d\
        """
            .formatted(
                order.stream()
                    .map(i -> "to_json(freshet_key.freshet_" + i + ") #>> '{}'")
                    .collect(joining(", ")),
                String.join(", ", Collections.nCopies(parameters.size(), "unnest(?::text[])")),
                aliases(parameters.size()),
                query.sql(
                    i ->
                        "(freshet_row.freshet_%d::%s)"
                            .formatted(
                                parameters.indexOf(query.parameters().get(i)), types.get(i))),
                result,
                via.maxKeys() + 1);
    return new ViaQuery(new Plan.Via(statement, via.maxKeys()), key, reading.tables());
  }

  /** Returns the columns of the changed row that the query uses, each once. */
  static List<String> parametersOf(Dependency.Via via) {
    return via.query().parameters().stream().distinct().toList();
  }

  /** Columns that are named like the key's parts count by name, and others by position. */
  private static List<Integer> order(List<String> labels, List<String> cacheKey)
      throws SQLException {
    if (labels.size() != cacheKey.size()) {
      throw new SQLException("it returns " + labels + ", and the key is " + cacheKey);
    }
    return labels.containsAll(cacheKey)
        ? cacheKey.stream().map(labels::indexOf).toList()
        : IntStream.range(0, labels.size()).boxed().toList();
  }

  private static String aliases(int count) {
    return IntStream.range(0, count).mapToObj(i -> "freshet_" + i).collect(joining(", ", "(", ")"));
  }
}
