package dev.freshet.cdc.mysql.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.freshet.cdc.database.CatalogWatcher;
import dev.freshet.cdc.database.SqlConnection;
import dev.freshet.cdc.mysql.binlog.LoggedStatement;
import dev.freshet.cdc.mysql.binlog.StatementKind;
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
 * All that the catalog defines of one cache's values.
 *
 * @param tables its dependencies, and the tables whose changes cascade into them
 * @param objects the views and routines that its queries may use
 * @param isOpaque whether they may also use ones that Freshet's user cannot see
 */
public record CacheDefinition(
    List<TableDefinition> tables, Set<StoredObject> objects, boolean isOpaque) {
  /**
   * Asks the server only if the objects have changed, since that may wait for a migration's lock.
   */
  public static CacheDefinition read(
      SqlConnection sql,
      CacheSettings cache,
      List<TableDefinition> tables,
      StoredObjectFinder stored,
      @Nullable CacheDefinition earlier) {
    List<String> texts = new ArrayList<>(queriesOf(cache));
    Set<StoredObject> objects = stored.usedBy(texts);
    if (earlier != null && earlier.objects.equals(objects)) {
      return new CacheDefinition(tables, objects, earlier.isOpaque);
    }
    objects.stream().map(StoredObject::definition).forEach(texts::add);
    return new CacheDefinition(
        tables,
        objects,
        !objects.stream().allMatch(StoredObject::isView)
            || !texts.stream().allMatch(text -> canPrepare(sql, text)));
  }

  public static List<String> queriesOf(CacheSettings cache) {
    List<String> queries = new ArrayList<>();
    if (cache.origin() instanceof CacheSource.QueryRows rows) {
      queries.add(rows.query().sql());
    }
    for (TableDependency dependency : cache.dependencies()) {
      if (dependency.key() instanceof TableDependency.ViaMapping via) {
        queries.add(via.query().sql());
      }
    }
    return queries;
  }

  /** The catalog alone would not show a change that has been undone since. */
  public boolean mayBeRedefinedBy(LoggedStatement statement) {
    boolean definesObject =
        statement.kind() == StatementKind.VIEW_DDL || statement.kind() == StatementKind.ROUTINE_DDL;
    // RENAME TABLE swaps views too.
    if (!definesObject && !statement.mayName("rename")) {
      return false;
    }
    return isOpaque || objects.stream().map(StoredObject::name).anyMatch(statement::mayName);
  }

  /** A table that was made anew, as by the restore of a dump, differs only in its creation time. */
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

  /** The server refuses a text that names anything which Freshet's user may not read. */
  private static boolean canPrepare(SqlConnection sql, String text) {
    try {
      MySqlPrivileges.prepare(sql, text);
      return true;
    } catch (SQLException refused) {
      return false;
    }
  }
}
