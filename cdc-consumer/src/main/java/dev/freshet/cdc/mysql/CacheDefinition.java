package dev.freshet.cdc.mysql;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.freshet.cdc.database.Catalog;
import dev.freshet.cdc.database.Sql;
import dev.freshet.cdc.mysql.StoredObjects.StoredObject;
import dev.freshet.cdc.mysql.binlog.LoggedStatement;
import dev.freshet.cdc.mysql.binlog.StatementKind;
import dev.freshet.core.Digest;
import dev.freshet.core.settings.CacheSettings;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Origin;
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
record CacheDefinition(List<Definition> tables, Set<StoredObject> objects, boolean isOpaque) {
  /**
   * Asks the server only if the objects have changed, since that may wait for a migration's lock.
   */
  static CacheDefinition read(
      Sql sql,
      CacheSettings cache,
      List<Definition> tables,
      StoredObjects stored,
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

  static List<String> queriesOf(CacheSettings cache) {
    List<String> queries = new ArrayList<>();
    if (cache.origin() instanceof Origin.Rows rows) {
      queries.add(rows.query().sql());
    }
    for (Dependency dependency : cache.dependencies()) {
      if (dependency.key() instanceof Dependency.Via via) {
        queries.add(via.query().sql());
      }
    }
    return queries;
  }

  /** The catalog alone would not show a change that has been undone since. */
  boolean mayBeRedefinedBy(LoggedStatement statement) {
    boolean definesObject =
        statement.kind() == StatementKind.VIEW_DDL || statement.kind() == StatementKind.ROUTINE_DDL;
    // RENAME TABLE swaps views too.
    if (!definesObject && !statement.mayName("rename")) {
      return false;
    }
    return isOpaque || objects.stream().map(StoredObject::name).anyMatch(statement::mayName);
  }

  /** A table that was made anew, as by the restore of a dump, differs only in its creation time. */
  Catalog.State state(String capture, Map<TableName, Long> creationTimes) {
    String created =
        tables.stream().map(table -> "" + creationTimes.get(table.name())).collect(joining(" "));
    return new Catalog.State(
        capture,
        Digest.of(DefinitionText.of(tables)),
        Digest.of(created + "\n" + StoredObjects.versionOf(objects)),
        tables.stream()
            .collect(
                toMap(
                    Definition::name,
                    table ->
                        Digest.of(DefinitionText.of(table) + creationTimes.get(table.name())))));
  }

  /** The server refuses a text that names anything which Freshet's user may not read. */
  private static boolean canPrepare(Sql sql, String text) {
    try {
      MySqlPrivileges.prepare(sql, text);
      return true;
    } catch (SQLException refused) {
      return false;
    }
  }
}
