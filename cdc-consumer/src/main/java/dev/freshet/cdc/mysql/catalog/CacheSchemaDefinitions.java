package dev.freshet.cdc.mysql.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.freshet.cdc.database.CatalogWatcher;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.binlog.LoggedStatement;
import dev.freshet.cdc.mysql.binlog.LoggedStatementKind;
import dev.freshet.cdc.mysql.catalog.StoredObjectFinder.StoredObject;
import dev.freshet.core.TextDigest;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.CacheSource;
import dev.freshet.core.settings.TableDependency;
import dev.freshet.core.settings.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The catalog objects that determine one cache's values.
 *
 * @param tables the cache's dependencies, and the tables whose changes cascade into them
 * @param objects the views and routines that the cache's queries may use
 * @param isOpaque whether the queries may also use views or routines that Freshet's user cannot see
 */
public record CacheSchemaDefinitions(
    List<TableDefinition> tables, Set<StoredObject> objects, boolean isOpaque) {
  /**
   * Builds a cache's definition. {@code isOpaque} is determined again only if the objects differ
   * from {@code earlier}, because asking the server may wait for a migration's lock.
   */
  public static CacheSchemaDefinitions read(
      SqlConnection sql,
      CacheSettings cache,
      List<TableDefinition> tables,
      StoredObjectFinder stored,
      @Nullable CacheSchemaDefinitions earlier) {
    List<String> texts = new ArrayList<>(queriesOf(cache));
    Set<StoredObject> objects = stored.usedBy(texts);
    if (earlier != null && earlier.objects.equals(objects)) {
      return new CacheSchemaDefinitions(tables, objects, earlier.isOpaque);
    }
    objects.stream().map(StoredObject::definition).forEach(texts::add);
    return new CacheSchemaDefinitions(
        tables,
        objects,
        !objects.stream().allMatch(StoredObject::isView)
            || !texts.stream().allMatch(text -> canPrepare(sql, text)));
  }

  public static List<String> queriesOf(CacheSettings cache) {
    List<String> queries = new ArrayList<>();
    if (cache.source() instanceof CacheSource.QueryRows rows) {
      queries.add(rows.query().sql());
    }
    for (TableDependency dependency : cache.dependencies()) {
      if (dependency.key() instanceof TableDependency.ViaMapping via) {
        queries.add(via.query().sql());
      }
    }
    return queries;
  }

  /**
   * Whether a statement may have redefined a view or routine that the cache uses. The catalog alone
   * would not show a change that has since been undone.
   */
  public boolean mayBeRedefinedBy(LoggedStatement statement) {
    boolean definesObject =
        statement.kind() == LoggedStatementKind.VIEW_DDL
            || statement.kind() == LoggedStatementKind.ROUTINE_DDL;
    // RENAME TABLE swaps views too.
    if (!definesObject && !statement.mayName("rename")) {
      return false;
    }
    return isOpaque || objects.stream().map(StoredObject::name).anyMatch(statement::mayName);
  }

  /**
   * Returns the digests that a checkpoint stores. They include creation times, because a recreated
   * table, as after the restore of a dump, differs in nothing else.
   */
  public CatalogWatcher.CatalogState state(String capture, Map<TableName, Long> creationTimes) {
    String created =
        tables.stream().map(table -> "" + creationTimes.get(table.name())).collect(joining(" "));
    return new CatalogWatcher.CatalogState(
        capture,
        TextDigest.of(TableDefinitionFormat.of(tables)),
        TextDigest.of(created + "\n" + StoredObjectFinder.versionOf(objects)),
        tables.stream()
            .collect(
                toMap(
                    TableDefinition::name,
                    table ->
                        TextDigest.of(
                            TableDefinitionFormat.of(table) + creationTimes.get(table.name())))));
  }

  /**
   * Whether the server accepts the SQL. It refuses SQL that names anything Freshet's user may not
   * read.
   */
  private static boolean canPrepare(SqlConnection sql, String text) {
    try {
      MySqlPrivileges.prepare(sql, text);
      return true;
    } catch (SQLException refused) {
      return false;
    }
  }
}
