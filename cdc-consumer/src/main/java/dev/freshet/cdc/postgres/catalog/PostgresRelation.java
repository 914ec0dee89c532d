package dev.freshet.cdc.postgres.catalog;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import com.google.common.primitives.Longs;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.TableName;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A table, or a table-like object such as a view, as the catalog describes it.
 *
 * @param kind {@code pg_class.relkind}
 * @param logged whether the table's changes reach the write-ahead log
 * @param owned whether Freshet's user has the owner's privileges
 * @param accessMethod how the rows are stored; empty if the relation has no storage
 * @param columnLists the publications that publish only some of the table's columns. Updates fail
 *     once the replica identity has a column that one of those publications leaves out.
 * @param identity the columns whose old values are logged; empty if the table has no usable replica
 *     identity
 * @param uniqueKeys the columns of each unique index that covers every row; a column may be given
 *     as {@code lower(name)}
 */
public record PostgresRelation(
    TableName name,
    char kind,
    boolean logged,
    boolean owned,
    boolean readable,
    boolean rowSecurity,
    String accessMethod,
    List<String> columnLists,
    List<PostgresColumn> columns,
    List<String> primaryKey,
    boolean fullIdentity,
    List<String> identity,
    List<List<String>> uniqueKeys) {

  private static final String TREE = SqlConnection.load(PostgresRelation.class, "tree.sql");
  private static final String RELATIONS =
      SqlConnection.load(PostgresRelation.class, "relations.sql");
  private static final String COLUMNS = SqlConnection.load(PostgresRelation.class, "columns.sql");
  private static final String INDEXES =
      SqlConnection.load(PostgresRelation.class, "unique-indexes.sql");

  private record UniqueIndex(List<String> columns, boolean primary, boolean identity) {}

  /**
   * Returns a relation, and then its partitions and inheritance children at any depth; empty if the
   * relation does not exist.
   */
  public static List<PostgresRelation> tree(SqlConnection sql, TableName root) throws SQLException {
    List<Long> oids =
        sql.list(TREE, row -> row.getLong(1), requireNonNull(root.schema()), root.table());
    Map<Long, PostgresRelation> found = byOid(sql, oids, /* withExpressions= */ true);
    return oids.stream().map(found::get).filter(Objects::nonNull).toList();
  }

  /**
   * Reads any number of relations in three queries.
   *
   * @param withExpressions whether unique keys may have {@code lower(name)}. Without that, no query
   *     waits for a table's lock.
   */
  static Map<Long, PostgresRelation> byOid(
      SqlConnection sql, Collection<Long> oids, boolean withExpressions) throws SQLException {
    long[] wanted = Longs.toArray(oids);
    ListMultimap<Long, PostgresColumn> columns =
        sql.grouped(COLUMNS, row -> row.getLong("relation"), PostgresColumn::read, wanted);
    ListMultimap<Long, UniqueIndex> indexes =
        sql.grouped(
            INDEXES,
            row -> row.getLong("relation"),
            row ->
                new UniqueIndex(
                    texts(row, "columns"),
                    row.getBoolean("is_primary"),
                    row.getBoolean("is_identity")),
            withExpressions,
            wanted);
    return ImmutableMap.copyOf(
        sql.list(
            RELATIONS,
            row -> {
              long oid = row.getLong("oid");
              return Map.entry(oid, read(row, columns.get(oid), indexes.get(oid)));
            },
            wanted));
  }

  /** Returns the user's own tables, without partitions and system tables. */
  static List<TableName> userTables(SqlConnection sql) throws SQLException {
    return sql.list(
        """
        select n.nspname, c.relname from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where c.relkind in ('r', 'p') and not c.relispartition
          and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
        order by 1, 2\
        """,
        row ->
            new TableName(
                row.getString(1).equals(TableName.DEFAULT_SCHEMA) ? null : row.getString(1),
                row.getString(2)));
  }

  /** Whether the relation holds rows of its own, which a partitioned table does not. */
  boolean holdsRows() {
    return kind != 'p';
  }

  Optional<PostgresColumn> column(String columnName) {
    return columns.stream().filter(column -> column.name().equals(columnName)).findFirst();
  }

  List<String> columnNames() {
    return columns.stream().map(PostgresColumn::name).toList();
  }

  private static List<String> texts(ResultSet row, String column) throws SQLException {
    Array array = row.getArray(column);
    return array == null ? List.of() : List.of((String[]) array.getArray());
  }

  private static PostgresRelation read(
      ResultSet row, List<PostgresColumn> columns, List<UniqueIndex> indexes) throws SQLException {
    boolean full = row.getString("relreplident").equals("f");
    return new PostgresRelation(
        new TableName(row.getString("nspname"), row.getString("relname")),
        row.getString("relkind").charAt(0),
        row.getBoolean("logged"),
        row.getBoolean("owned"),
        row.getBoolean("readable"),
        row.getBoolean("relrowsecurity"),
        row.getString("access_method"),
        texts(row, "column_lists"),
        columns,
        columnsOf(indexes, UniqueIndex::primary),
        full,
        full
            ? columns.stream().map(PostgresColumn::name).toList()
            : columnsOf(indexes, UniqueIndex::identity),
        indexes.stream().map(UniqueIndex::columns).toList());
  }

  private static List<String> columnsOf(List<UniqueIndex> indexes, Predicate<UniqueIndex> which) {
    return indexes.stream().filter(which).map(UniqueIndex::columns).findFirst().orElse(List.of());
  }
}
