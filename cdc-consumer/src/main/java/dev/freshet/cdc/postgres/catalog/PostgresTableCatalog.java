package dev.freshet.cdc.postgres.catalog;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.Lists;
import dev.freshet.cdc.check.CatalogTable;
import dev.freshet.cdc.check.QueryAnalysis;
import dev.freshet.cdc.check.SetupProblem;
import dev.freshet.cdc.check.StoredRoutine;
import dev.freshet.cdc.check.TableCatalog;
import dev.freshet.cdc.check.ViaQuery;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.NamedParameterQuery;
import dev.freshet.core.settings.TableDependency;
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

/** The {@link TableCatalog} for PostgreSQL. */
public final class PostgresTableCatalog implements TableCatalog {
  /**
   * The SQLSTATEs of refusals that a real load may not meet: an undetermined parameter type, an
   * ambiguous function, and a missing privilege.
   */
  private static final Set<String> INCONCLUSIVE_STATES =
      Set.of("42P18", "42725", PostgresQueryAnalyzer.NO_PRIVILEGE);

  /**
   * Selects the user-defined functions with the given names. Functions in C are left out: they come
   * from extensions, and hardly any of them reads a table.
   */
  private static final String OPAQUE_FUNCTIONS =
      """
      select distinct p.proname
      from pg_proc p join pg_language l on l.oid = p.prolang join pg_namespace n on n.oid = p.pronamespace
      where p.proname = any (?::name[]) and l.lanname not in ('c', 'internal')
        and n.nspname not in ('pg_catalog', 'information_schema')
      order by 1\
      """;

  private static final String SET_PATH = "select pg_catalog.set_config('search_path', ?, false)";
  private static final String ROUTINES = SqlConnection.load(PostgresRelation.class, "routines.sql");
  private static final Pattern SCHEMA = Pattern.compile("\"(?:[^\"]|\"\")++\"|[^\",\\s]++");

  private final SqlConnection sql;
  private final Map<TableName, Optional<PartitionTree>> trees = new HashMap<>();

  public PostgresTableCatalog(SqlConnection sql) {
    this.sql = sql;
  }

  @Override
  public Optional<PartitionTree> find(TableName table) throws SQLException {
    TableName name = table.qualified();
    if (!trees.containsKey(name)) {
      List<PostgresRelation> tree = PostgresRelation.tree(sql, name);
      trees.put(
          name,
          tree.isEmpty()
              ? Optional.empty()
              : Optional.of(
                  new PartitionTree(
                      tree,
                      new TablePublishingRules(sql.majorVersion()),
                      ExtensionTableFinder.among(sql, Lists.transform(tree, PostgresRelation::name))
                          .values()
                          .stream()
                          .min(Comparator.comparing(SetupProblem::text)))));
    }
    return requireNonNull(trees.get(name));
  }

  /** Drops a cached table, so that the next {@link #find} looks the table up again. */
  public void forget(TableName table) {
    trees.remove(table.qualified());
  }

  @Override
  public List<TableName> all() throws SQLException {
    return PostgresRelation.userTables(sql);
  }

  @Override
  public QueryAnalysis analyze(NamedParameterQuery query) throws SQLException {
    return PostgresQueryAnalyzer.analyze(sql, query);
  }

  @Override
  public ViaQuery describe(
      TableDependency.ViaMapping via, CatalogTable table, List<String> cacheKey)
      throws SQLException {
    return PostgresViaQuery.describe(sql, via, find(table.name()).orElseThrow().root(), cacheKey);
  }

  /**
   * Runs {@code work} with the schemas of the cache's tables ahead of the session's {@code
   * search_path}, so that no setting can resolve a name to another schema's table. The rest of the
   * path is kept for extensions.
   */
  @Override
  public <T> T withViaNameResolution(CacheSettings cache, SqlConnection.SqlWork<T> work)
      throws SQLException {
    String originalPath = sql.text("show search_path");
    Set<String> declared = schemasOf(cache);
    List<String> inPath =
        sql.list("select unnest(current_schemas(false))", row -> row.getString(1));
    String first =
        Stream.concat(inPath.stream().filter(declared::contains), declared.stream())
            .distinct()
            .map(TableName::quote)
            .collect(joining(", "));
    sql.text(SET_PATH, originalPath.isBlank() ? first : first + ", " + originalPath);
    try {
      return work.run();
    } finally {
      sql.text(SET_PATH, originalPath);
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
  public List<StoredRoutine> routines(List<String> names, Set<String> words) throws SQLException {
    return sql.list(
        ROUTINES,
        row ->
            new StoredRoutine(
                row.getString("body"),
                SCHEMA.matcher(row.getString("path")).results().map(MatchResult::group).toList()),
        names.toArray(String[]::new),
        words.toArray(String[]::new));
  }

  @Override
  public boolean isPermissionDenied(SQLException refusal) {
    return PostgresQueryAnalyzer.NO_PRIVILEGE.equals(refusal.getSQLState());
  }

  @Override
  public boolean isInconclusive(SQLException refusal) {
    return INCONCLUSIVE_STATES.contains(String.valueOf(refusal.getSQLState()));
  }

  @Override
  public boolean foldsByFunction() {
    return true;
  }
}
