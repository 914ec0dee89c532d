package dev.freshet.cdc.mysql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.freshet.cdc.check.Reading;
import dev.freshet.cdc.check.Routine;
import dev.freshet.cdc.check.Table;
import dev.freshet.cdc.check.Tables;
import dev.freshet.cdc.check.ViaQuery;
import dev.freshet.cdc.database.Sql;
import dev.freshet.core.settings.Dependency;
import dev.freshet.core.settings.Query;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.Dialect;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** MySQL's catalog, for the checks. It shows only the tables that the user has a right to. */
final class MySqlTables implements Tables {
  private final Sql sql;
  private final Names names;
  private final Map<TableName, Optional<Definition>> known = new HashMap<>();

  MySqlTables(Sql sql, Names names) {
    this.sql = sql;
    this.names = names;
  }

  Optional<Definition> definition(TableName table) throws SQLException {
    TableName name = names.resolve(table);
    if (!known.containsKey(name)) {
      known.put(name, Definition.read(sql, names, name));
    }
    return requireNonNull(known.get(name));
  }

  /** Returns those of these tables that exist, and all whose changes may cascade into them. */
  List<Definition> withAncestors(List<TableName> tables) throws SQLException {
    Set<Definition> found = new LinkedHashSet<>();
    for (Deque<TableName> next = new ArrayDeque<>(tables); !next.isEmpty(); ) {
      definition(next.pop())
          .filter(found::add)
          .ifPresent(table -> table.cascades().forEach(key -> next.add(key.parent())));
    }
    return List.copyOf(found);
  }

  String account() throws SQLException {
    return MySqlPrivileges.account(sql);
  }

  @Override
  public Optional<MySqlTable> find(TableName name) throws SQLException {
    return definition(name).map(definition -> new MySqlTable(definition, this));
  }

  /** Leaves out the tables in which deployments beat. */
  @Override
  public List<TableName> all() throws SQLException {
    return sql.list(
        "select table_name from information_schema.tables where table_schema = database() and"
            + " table_type in ('BASE TABLE', 'SYSTEM VERSIONED') and right(table_name, 8) <>"
            + " '_freshet' order by 1",
        row -> new TableName(null, row.getString(1)));
  }

  @Override
  public Reading read(Query query) throws SQLException {
    return new Parser(sql, this).read(query);
  }

  @Override
  public ViaQuery describe(Dependency.Via via, Table table, List<String> cacheKey)
      throws SQLException {
    List<TableName> reads = read(via.query()).tables();
    return MySqlVia.describe(sql, via, table, cacheKey, reads);
  }

  @Override
  public List<String> opaqueFunctions(List<String> called) throws SQLException {
    return sql
        .list(
            "select distinct lower(routine_name) from information_schema.routines where"
                + " routine_type = 'FUNCTION' and routine_schema <> 'sys' order by 1",
            row -> row.getString(1))
        .stream()
        .filter(function -> called.stream().anyMatch(function::equalsIgnoreCase))
        .toList();
  }

  /** Leaves out the bodies that Freshet's user may not see. */
  @Override
  public List<Routine> routines(List<String> called, Set<String> words) throws SQLException {
    List<String> text =
        List.of(
            Stream.concat(called.stream(), words.stream())
                .map(Dialect.MYSQL::quote)
                .collect(joining(" ")));
    return StoredObjects.read(sql, names.database(), text).usedBy(text).stream()
        .filter(each -> !each.isView() && !each.definition().isEmpty())
        .filter(each -> called.stream().anyMatch(each.name()::equalsIgnoreCase))
        .map(each -> new Routine(each.definition(), List.of(Dialect.MYSQL.quote(each.schema()))))
        .toList();
  }

  @Override
  public boolean isDenial(SQLException refusal) {
    return MySqlPrivileges.isDenial(refusal);
  }

  @Override
  public boolean isUndecided(SQLException refusal) {
    return isDenial(refusal);
  }

  /** The collation does that. */
  @Override
  public boolean foldsByFunction() {
    return false;
  }
}
