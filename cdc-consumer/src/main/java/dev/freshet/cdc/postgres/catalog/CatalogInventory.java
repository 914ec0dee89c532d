package dev.freshet.cdc.postgres.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Every user relation and routine of a PostgreSQL database, with the publication's members. No
 * query here waits for a table's lock. The results are joined in Java, because the planner's
 * statistics of the catalog are often far off just after a migration.
 *
 * @param relations by OID
 * @param publishesAllChanges whether the publication exists, and publishes every kind of change
 * @param mayAlterPublication whether Freshet's user owns the publication, or may create it
 * @param extended whether an extension is there that can take over a table's rows
 */
public record CatalogInventory(
    String database,
    Map<Long, ListedRelation> relations,
    Set<String> routines,
    Set<String> rowFunctions,
    boolean publishesAllChanges,
    boolean mayAlterPublication,
    boolean extended) {

  private static final String VERSIONS = SqlConnection.load(CatalogInventory.class, "versions.sql");
  private static final String USED_TYPES =
      SqlConnection.load(CatalogInventory.class, "used-types.sql");
  private static final String ROUTINES =
      SqlConnection.load(CatalogInventory.class, "user-routines.sql");

  private static final String DIGEST =
      VERSIONS
          + """
          select sum(hashtextextended(version::text, rows)) || current_database()
          from (select version, count(*) as rows from versions group by version) counted\
          """;

  private static final String STATES =
      VERSIONS
          + "select object, sum(hashtextextended(version::text, 0))::text from versions group by"
          + " object";

  private static final String RELATIONS =
      """
      select c.oid, n.nspname, c.relname, c.relkind, c.relrowsecurity, c.relnamespace,
          c.oid in (select objid from pg_depend
                    where classid = 'pg_class'::regclass and deptype = 'e') as of_extension
      from pg_class c join pg_namespace n on n.oid = c.relnamespace
      where c.relkind in ('r', 'p', 'v', 'm', 'f', 'S')
        and n.nspname not like 'pg\\_%' and n.nspname <> 'information_schema'
      order by c.oid\
      """;

  private static final String MEMBERS =
      """
      select r.prrelid, concat_ws(' ', p.oid, p.xmin, r.oid, r.xmin),
          coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') is not null
      from pg_publication p join pg_publication_rel r on r.prpubid = p.oid
      where p.pubname = ?::name\
      """;

  private static final String SUMMARY =
      """
      select current_database(),
          coalesce(pubinsert and pubupdate and pubdelete and pubtruncate and not pubviaroot, false),
          coalesce(pg_has_role(pubowner, 'usage'), has_database_privilege(current_database(), 'create')),
          exists (select from pg_class where relname in ('pg_dist_partition', 'hypertable'))
      from (select) one left join pg_publication on pubname = ?::name\
      """;

  private record Membership(String version, boolean filtered) {}

  private record UserRoutine(String name, boolean opaque, boolean takesRow) {}

  /**
   * Returns a text that changes whenever the inventory does, at a small part of the cost of reading
   * it.
   */
  public static String digest(SqlConnection sql, String publication) throws SQLException {
    return sql.text(DIGEST, publication);
  }

  /** Call this in a transaction with one snapshot. */
  static CatalogInventory read(SqlConnection sql, String publication) throws SQLException {
    Map<Long, ListedRelation> relations = readRelations(sql, publication);
    List<UserRoutine> routines =
        sql.list(
            ROUTINES,
            row -> new UserRoutine(row.getString(1), row.getBoolean(2), row.getBoolean(3)));
    return sql.first(
            SUMMARY,
            row ->
                new CatalogInventory(
                    row.getString(1),
                    relations,
                    names(routines, UserRoutine::opaque),
                    names(routines, UserRoutine::takesRow),
                    row.getBoolean(2),
                    row.getBoolean(3),
                    row.getBoolean(4)),
            publication)
        .orElseThrow();
  }

  /** Returns a relation and then its descendants, without temporary tables. */
  List<ListedRelation> tree(ListedRelation root) {
    List<ListedRelation> tree = new ArrayList<>(List.of(root));
    Set<Long> seen = new HashSet<>();
    for (int i = 0; i < tree.size(); i++) {
      tree.get(i).children().stream()
          .filter(seen::add)
          .map(relations::get)
          .filter(Objects::nonNull)
          .forEach(tree::add);
    }
    return tree;
  }

  private static Map<Long, ListedRelation> readRelations(SqlConnection sql, String publication)
      throws SQLException {
    SqlConnection.RowMapper<Long> first = row -> row.getLong(1);
    ListMultimap<Long, String> states =
        sql.grouped(STATES, first, row -> row.getString(2), publication);
    ListMultimap<Long, Long> types = sql.grouped(USED_TYPES, first, row -> row.getLong(2));
    ListMultimap<Long, Long> children =
        sql.grouped(
            "select inhparent, inhrelid from pg_inherits order by 2", first, row -> row.getLong(2));
    ListMultimap<Long, Membership> members =
        sql.grouped(
            MEMBERS,
            first,
            row -> new Membership(row.getString(2), row.getBoolean(3)),
            publication);
    return Maps.uniqueIndex(
        sql.list(
            RELATIONS,
            row -> {
              long oid = row.getLong("oid");
              Membership member =
                  members.get(oid).stream().findFirst().orElse(new Membership("", false));
              return new ListedRelation(
                  oid,
                  new TableName(row.getString("nspname"), row.getString("relname")),
                  row.getString("relkind").charAt(0),
                  row.getBoolean("relrowsecurity"),
                  row.getBoolean("of_extension"),
                  Stream.concat(
                          Stream.of(oid, row.getLong("relnamespace")), types.get(oid).stream())
                      .map(object -> object + " " + String.join(" ", states.get(object)))
                      .collect(joining(" ")),
                  children.get(oid),
                  member.version(),
                  member.filtered());
            }),
        ListedRelation::oid);
  }

  private static Set<String> names(List<UserRoutine> routines, Predicate<UserRoutine> which) {
    return routines.stream().filter(which).map(UserRoutine::name).collect(toSet());
  }
}
