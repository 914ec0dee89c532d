package dev.freshet.cdc.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.Lists;
import dev.freshet.cdc.check.Obstacle;
import dev.freshet.cdc.check.Reading;
import dev.freshet.cdc.check.Routine;
import dev.freshet.cdc.check.Table;
import dev.freshet.cdc.check.Tables;
import dev.freshet.cdc.check.ViaQuery;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** PostgreSQL's catalog, for the checks. */
final class PostgresTables implements Tables {
  /**
   * A parameter's type, a function's overload and the rights of the reader are settled by a load.
   */
  private static final Set<String> UNDECIDED = Set.of("42P18", "42725", Planner.NO_PRIVILEGE);

  /** Functions in C come from extensions, and hardly any reads a table. */
  private static final String OPAQUE_FUNCTIONS =
      """
      select distinct p.proname
      from pg_proc p join pg_language l on l.oid = p.prolang join pg_namespace n on n.oid = p.pronamespace
      where p.proname = any (?::name[]) and l.lanname not in ('c', 'internal')
        and n.nspname not in ('pg_catalog', 'information_schema')
      order by 1\
      """;

  private static final String SET_PATH = "select pg_catalog.set_config('search_path', ?, false)";
  private static final String ROUTINES = Sql.load(Relation.class, "routines.sql");
  private static final Pattern SCHEMA = Pattern.compile("\"(?:[^\"]|\"\")++\"|[^\",\\s]++");

  private final Sql sql;
  private final Map<TableName, Optional<Tree>> trees = new HashMap<>();

  PostgresTables(Sql sql) {
    this.sql = sql;
  }

  @Override
  public Optional<Tree> find(TableName table) throws SQLException {
    TableName name = table.qualified();
    if (!trees.containsKey(name)) {
      List<Relation> tree = Relation.tree(sql, name);
      trees.put(
          name,
          tree.isEmpty()
              ? Optional.empty()
              : Optional.of(
                  new Tree(
                      tree,
                      new TableRules(sql.majorVersion()),
                      ExtensionTables.among(sql, Lists.transform(tree, Relation::name))
                          .values()
                          .stream()
                          .min(Comparator.comparing(Obstacle::text)))));
    }
    return requireNonNull(trees.get(name));
  }

  /** Has the next {@link #find} look the table up again. */
  void forget(TableName table) {
    trees.remove(table.qualified());
  }

  @Override
  public List<TableName> all() throws SQLException {
    return Relation.userTables(sql);
  }

  @Override
  public Reading read(Query query) throws SQLException {
    return Planner.read(sql, query);
  }

  @Override
  public ViaQuery describe(Dependency.Via via, Table table, List<String> cacheKey)
      throws SQLException {
    return PostgresVia.describe(sql, via, find(table.name()).orElseThrow().root(), cacheKey);
  }

  /**
   * Puts the schemas of the cache's tables ahead of the session's {@code search_path}, so that no
   * setting leads a name to another schema's table. The rest of the path stays for extensions.
   */
  @Override
  public <T> T resolvingAsVia(CacheSettings cache, Sql.Work<T> work) throws SQLException {
    String usual = sql.text("show search_path");
    Set<String> declared = schemasOf(cache);
    List<String> inPath =
        sql.list("select unnest(current_schemas(false))", row -> row.getString(1));
    String first =
        Stream.concat(inPath.stream().filter(declared::contains), declared.stream())
            .distinct()
            .map(TableName::quote)
            .collect(joining(", "));
    sql.text(SET_PATH, usual.isBlank() ? first : first + ", " + usual);
    try {
      return work.run();
    } finally {
      sql.text(SET_PATH, usual);
    }
  }

  static Set<String> schemasOf(CacheSettings cache) {
    return cache.dependencies().stream()
        .map(dependency -> requireNonNull(dependency.table().qualified().schema()))
        .collect(toCollection(TreeSet::new));
  }

  @Override
  public List<String> opaqueFunctions(List<String> names) throws SQLException {
    return sql.list(
        OPAQUE_FUNCTIONS, row -> row.getString(1), (Object) names.toArray(String[]::new));
  }

  @Override
  public List<Routine> routines(List<String> names, Set<String> words) throws SQLException {
    return sql.list(
        ROUTINES,
        row ->
            new Routine(
                row.getString("body"),
                SCHEMA.matcher(row.getString("path")).results().map(MatchResult::group).toList()),
        names.toArray(String[]::new),
        words.toArray(String[]::new));
  }

  @Override
  public boolean isDenial(SQLException refusal) {
    return Planner.NO_PRIVILEGE.equals(refusal.getSQLState());
  }

  @Override
  public boolean isUndecided(SQLException refusal) {
    return UNDECIDED.contains(String.valueOf(refusal.getSQLState()));
  }

  @Override
  public boolean foldsByFunction() {
    return true;
  }
}
