package dev.freshet.cdc.postgres;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The deployment's publication. It lists tables one by one, partitions included: one published
 * through its parent would be published before it was checked, and could refuse the application's
 * updates.
 */
record Publication(Sql sql, String name) {
  static final String FLAGS =
      "publish = 'insert, update, delete, truncate', publish_via_partition_root = false";

  private static final String SUMMARY =
      """
      select pg_has_role(pubowner, 'usage') as owned,
          pubinsert and pubupdate and pubdelete and pubtruncate and not pubviaroot as complete,
          puballtables or exists (
              select from pg_publication_tables t
              where t.pubname = p.pubname and not exists (
                  select from pg_publication_rel r
                  where r.prpubid = p.oid
                    and r.prrelid = format('%I.%I', t.schemaname, t.tablename)::regclass)) as indirect
      from pg_publication p where pubname = ?\
      """;

  /** Row filters and column lists came with PostgreSQL 15; as JSON, their absence is no error. */
  private static final String MEMBERS =
      """
      select n.nspname, c.relname,
          coalesce(to_jsonb(r) ->> 'prqual', to_jsonb(r) ->> 'prattrs') is not null as partial
      from pg_publication p
      join pg_publication_rel r on r.prpubid = p.oid
      join pg_class c on c.oid = r.prrelid
      join pg_namespace n on n.oid = c.relnamespace
      where p.pubname = ?\
      """;

  /**
   * One statement that the publication needs.
   *
   * @param concerns the tables that are not captured until it has run
   * @param allowed whether Freshet's own user may run it
   */
  record Step(String reason, String statement, Set<TableName> concerns, boolean allowed) {}

  private record Summary(boolean owned, boolean complete, boolean indirect) {}

  /** Returns what would make this a publication of exactly these tables, whole. */
  List<Step> stepsTo(Collection<Relation> tables) throws SQLException {
    Set<TableName> wanted = tables.stream().map(Relation::name).collect(toSet());
    Optional<Summary> summary = summary();
    boolean owned = summary.map(Summary::owned).orElse(true);
    String alter = "ALTER PUBLICATION " + name;
    List<Step> steps = new ArrayList<>();
    Map<TableName, Boolean> partial = new HashMap<>();

    if (summary.isEmpty() || summary.get().indirect()) {
      String create = "CREATE PUBLICATION " + name + " WITH (" + FLAGS + ");";
      owned &= sql.test("select has_database_privilege(current_database(), 'create')");
      steps.add(
          summary.isEmpty()
              ? new Step("It does not exist.", create, wanted, owned)
              : new Step(
                  "It takes in tables that were never checked.",
                  "DROP PUBLICATION " + name + "; " + create,
                  wanted,
                  owned));
    } else {
      if (!summary.get().complete()) {
        steps.add(
            new Step(
                "It leaves out some kinds of change.",
                alter + " SET (" + FLAGS + ");",
                wanted,
                owned));
      }
      sql.list(
              MEMBERS,
              row ->
                  Map.entry(new TableName(row.getString(1), row.getString(2)), row.getBoolean(3)),
              name)
          .forEach(member -> partial.put(member.getKey(), member.getValue()));
    }

    for (TableName unwanted : Sets.difference(partial.keySet(), wanted)) {
      steps.add(
          new Step(
              "It has " + unwanted + ", which no usable cache needs.",
              drop(unwanted),
              Set.of(),
              owned));
    }
    for (Relation table : tables) {
      String add = alter + " ADD TABLE ONLY " + table.name().quoted() + ";";
      Boolean filtered = partial.get(table.name());
      if (filtered == null) {
        steps.add(
            new Step(
                "It lacks " + table.name() + ".",
                add,
                Set.of(table.name()),
                owned && table.owned()));
      } else if (filtered) {
        String reason = "Its row filter or column list hides changes to " + table.name() + ".";
        steps.add(
            new Step(
                reason,
                drop(table.name()) + " " + add,
                Set.of(table.name()),
                owned && table.owned()));
      }
    }
    return steps;
  }

  /** Returns whether there was a publication to drop. */
  boolean drop() throws SQLException {
    Optional<Summary> summary = summary();
    if (summary.isEmpty()) {
      return false;
    }
    String statement = "DROP PUBLICATION " + name + ";";
    if (!summary.get().owned()) {
      throw new SQLException(
          "Freshet's user does not own the publication. Have its owner run: " + statement);
    }
    sql.execute(statement);
    return true;
  }

  private Optional<Summary> summary() throws SQLException {
    return sql.first(
        SUMMARY,
        row ->
            new Summary(
                row.getBoolean("owned"), row.getBoolean("complete"), row.getBoolean("indirect")),
        name);
  }

  private String drop(TableName table) {
    return "ALTER PUBLICATION " + name + " DROP TABLE ONLY " + table.quoted() + ";";
  }
}
