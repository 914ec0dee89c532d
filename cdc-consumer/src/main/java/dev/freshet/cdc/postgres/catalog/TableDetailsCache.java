package dev.freshet.cdc.postgres.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import com.google.common.primitives.Longs;
import dev.freshet.cdc.check.ColumnTagging;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.watch.WatchedColumn;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the columns and indexes of the tables that {@code watch} needs, and rereads only altered
 * tables.
 */
final class TableDetailsCache {
  private static final String COLUMN_USES =
      SqlConnection.load(TableDetailsCache.class, "column-uses.sql");

  /** A table as it was in one {@link ListedRelation#state}. */
  record TableDetails(
      String state, PostgresRelation relation, Map<String, ColumnTagging.ColumnUse> uses) {}

  private final SqlConnection sql;
  private final Map<Long, TableDetails> known = new HashMap<>();

  TableDetailsCache(SqlConnection sql) {
    this.sql = sql;
  }

  /** Makes the cache hold exactly these tables. Call this in the inventory's transaction. */
  void load(Map<Long, ListedRelation> tables) throws SQLException {
    known.entrySet().removeIf(each -> !isCurrent(each.getValue(), tables.get(each.getKey())));
    Set<Long> missing = Sets.difference(tables.keySet(), known.keySet()).immutableCopy();
    if (missing.isEmpty()) {
      return;
    }
    ListMultimap<Long, Map.Entry<String, ColumnTagging.ColumnUse>> uses =
        sql.grouped(
            COLUMN_USES,
            row -> row.getLong("relation"),
            row ->
                Map.entry(
                    row.getString("attname"),
                    new ColumnTagging.ColumnUse(
                        WatchedColumn.IndexKind.valueOf(row.getString("index")),
                        row.getBoolean("in_key"))),
            Longs.toArray(missing));
    PostgresRelation.byOid(sql, missing, /* withExpressions= */ false)
        .forEach(
            (oid, relation) ->
                known.put(
                    oid,
                    new TableDetails(
                        requireNonNull(tables.get(oid)).state(),
                        relation,
                        uses.get(oid).stream()
                            .collect(
                                toMap(
                                    Map.Entry::getKey,
                                    Map.Entry::getValue,
                                    ColumnTagging.ColumnUse::and)))));
  }

  /**
   * Forgets the tables that Freshet's user did not own, because a new role shows in no table's
   * state.
   */
  void forgetUnowned() {
    known.values().removeIf(table -> !table.relation().owned());
  }

  TableDetails of(ListedRelation table) {
    return requireNonNull(known.get(table.oid()));
  }

  private static boolean isCurrent(TableDetails details, @Nullable ListedRelation table) {
    return table != null && table.state().equals(details.state());
  }
}
