package dev.freshet.client.internal.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.client.internal.sql.SqlSyntax;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.core.watch.FindingKind.FindingEffect;
import dev.freshet.core.watch.LoadFinding;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchCatalog;
import dev.freshet.core.watch.WatchedColumn;
import dev.freshet.core.watch.WatchedColumn.IndexKind;
import dev.freshet.core.watch.WatchedColumn.Tagging;
import dev.freshet.core.watch.WatchedRelation;
import dev.freshet.core.watch.WatchedRelation.RelationKind;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Analyses statements against a pet clinic's catalog, and describes the outcome in words. */
final class AnalysisFixture implements DependencyCollector {
  static final String UUID_TEXT = "00000000-0000-0000-0000-000000000001";
  private static final StatementAnalyzer ANALYZER = new StatementAnalyzer();
  private static final Map<Tag, String> TAG_NAMES = new HashMap<>();
  private static final WatchCatalog POSTGRES_CATALOG = catalog(true);
  private static final WatchCatalog MYSQL_CATALOG = catalog(false);

  final List<LoadFinding> findings = new ArrayList<>();
  final Set<Long> names = new HashSet<>();

  /** The calls of {@link #takeStamps} and the lookups, in order. */
  final List<String> events = new ArrayList<>();

  SqlSyntax syntax;
  WatchCatalog catalog;
  List<String> searchPath = List.of("public");
  LoadDeclaration declaration;
  String serverVersion = "8.4.0";
  int rowTagsLeft = 100;

  /** What every column of every lookup returns. */
  List<Object> lookupRows = List.of(7, 8);

  private final Set<String> summary = new TreeSet<>();

  private AnalysisFixture(SqlSyntax syntax, WatchCatalog catalog) {
    this.syntax = syntax;
    this.catalog = catalog;
  }

  static AnalysisFixture postgres() {
    return new AnalysisFixture(
        new SqlSyntax(SqlDialect.POSTGRESQL, false, Set.of(), false), POSTGRES_CATALOG);
  }

  static AnalysisFixture mySql(String... modes) {
    boolean escapes = !List.of(modes).contains("NO_BACKSLASH_ESCAPES");
    return new AnalysisFixture(
        new SqlSyntax(SqlDialect.MYSQL, escapes, Set.of(modes), false), MYSQL_CATALOG);
  }

  /** Splits lines of the form {@code sql ==> outcome}. */
  static Stream<String[]> cases(String table) {
    return table.lines().filter(line -> !line.isBlank()).map(line -> line.split(" ==> ?", -1));
  }

  /**
   * Returns the tags, as {@code pets} or {@code pets.id=1}, and the kinds of all findings that are
   * doubts, in alphabetical order.
   */
  String analyze(String sql, Object... parameters) {
    summary.clear();
    findings.clear();
    events.clear();
    AnalysisScope scope =
        new AnalysisScope(syntax, searchPath, Set.of("scratch"), catalog, declaration);
    try {
      ANALYZER.analyze(sql, Arrays.asList(parameters), scope, connection(), this);
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
    return String.join(" ", summary);
  }

  List<String> findingTexts() {
    return findings.stream().map(f -> f.kind() + " " + f.subject() + " " + f.detail()).toList();
  }

  @Override
  public void note(LoadFinding finding) {
    findings.add(finding);
    if (finding.kind().effect() != FindingEffect.INVALIDATES) {
      summary.add(finding.kind().name());
    }
  }

  @Override
  public void dependOnName(long name) {
    names.add(name);
  }

  @Override
  public void beforeLookup() {}

  @Override
  public void takeStamps(List<Tag> tags) {
    List<String> taken = new ArrayList<>();
    String guard = "none";
    for (Tag tag : tags) {
      String name = TAG_NAMES.getOrDefault(tag, "?");
      if (name.endsWith("=")) {
        guard = name;
      } else {
        assertThat(tag.isWide() || name.equals("?") || name.startsWith(guard)).as(name).isTrue();
        taken.add(name);
      }
    }
    summary.addAll(taken);
    events.add(String.join(" ", taken));
  }

  @Override
  public int rowTagsLeft() {
    return rowTagsLeft;
  }

  private Connection connection() {
    return stub(
        Connection.class,
        (proxy, method, arguments) ->
            method.getName().equals("getMetaData")
                ? stub(DatabaseMetaData.class, (p, m, a) -> serverVersion)
                : lookup((String) arguments[0]));
  }

  private PreparedStatement lookup(String sql) {
    events.add(sql);
    int[] row = {-1};
    ResultSet rows =
        stub(
            ResultSet.class,
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "next" -> ++row[0] < lookupRows.size();
                  case "getString" -> lookupRows.get(row[0]).toString();
                  case "getBigDecimal" -> new java.math.BigDecimal("" + lookupRows.get(row[0]));
                  default -> null;
                });
    return stub(
        PreparedStatement.class,
        (proxy, method, arguments) -> method.getName().equals("executeQuery") ? rows : null);
  }

  private static <T> T stub(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            AnalysisFixture.class.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static WatchCatalog catalog(boolean postgres) {
    KeyType text = postgres ? KeyType.TEXT : KeyType.UCA_TEXT;
    WatchedColumn id = new WatchedColumn("id", KeyType.INTEGER, "", Tagging.ALL, IndexKind.UNIQUE);
    WatchedColumn name = new WatchedColumn("name", text, "usual", Tagging.NONE, IndexKind.NONE);
    return new WatchCatalog(
        postgres ? "clinic" : "",
        List.of(
            table(
                "owners",
                id,
                name,
                indexed("email", text, "usual"),
                indexed("token", KeyType.UUID, ""),
                indexed("mood", KeyType.TEXT, "enum mood")),
            table(
                "pets",
                id,
                name,
                indexed("owner_id", KeyType.INTEGER, ""),
                indexed("type_id", KeyType.INTEGER, ""),
                indexed("code", text, "other"),
                indexed("born", KeyType.DATE, "")),
            table(
                "visits",
                id,
                new WatchedColumn(
                    "pet_id", KeyType.INTEGER, "", Tagging.INSERTS, IndexKind.LEADING)),
            table("types", id, name),
            WatchedRelation.unwatched(new TableName("public", "logs")),
            WatchedRelation.unwatched(new TableName("tenant", "pets")),
            relation("secrets", RelationKind.ROW_SECURITY, "", List.of()),
            view(
                "cats",
                postgres
                    ? " SELECT pets.id,\n pets.owner_id\n FROM public.pets\n WHERE"
                        + " ((pets.code)::text = 'a'::text);"
                    : "select `public`.`pets`.`id` AS `id` from `public`.`pets` where"
                        + " (`public`.`pets`.`code` = 'a')"),
            view("cat_types", "select 1 from public.cats, public.types"),
            view("fresh", "select now() from public.types"),
            view("hidden", ""),
            view("endless", "select * from public.endless")),
        List.of("initcap", "^@"),
        List.of("full_name", "name"));
  }

  private static WatchedColumn indexed(String name, KeyType type, String collation) {
    return new WatchedColumn(name, type, collation, Tagging.ALL, IndexKind.LEADING);
  }

  private static WatchedRelation view(String name, String definition) {
    return relation(name, RelationKind.VIEW, definition, List.of());
  }

  private static WatchedRelation table(String name, WatchedColumn... columns) {
    return relation(name, RelationKind.WATCHED, "", List.of(columns));
  }

  private static WatchedRelation relation(
      String name, RelationKind kind, String definition, List<WatchedColumn> columns) {
    TableName table = new TableName("public", name);
    TAG_NAMES.put(Tag.ofTable(table), name);
    for (WatchedColumn column : columns) {
      String prefix = name + "." + column.name() + "=";
      TAG_NAMES.put(Tag.ofColumn(table, column.name()), prefix);
      for (String value :
          List.of(
              "-1", "1", "2", "3", "7", "8", "a", "a'b", "a\\", "now", "2020-01-02", UUID_TEXT)) {
        TAG_NAMES.put(Tag.ofRows(table, column.name(), value), prefix + value);
        TAG_NAMES.put(
            Tag.ofRows(table, column.name(), KeyType.UCA_TEXT.canonical(value)), prefix + value);
      }
    }
    return new WatchedRelation(table, kind, "", definition, columns);
  }
}
