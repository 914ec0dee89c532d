package dev.freshet.server;

import dev.freshet.sandbox.DatabaseEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * The four tables of {@link DifferentialIT}, and random writes to them. They share their columns'
 * names, so that a name which is resolved wrongly still finds a column. They differ in collations,
 * foreign keys and replica identity. Values come from small sets, so that they often match.
 */
final class GeneratedTables {
  static final List<String> TABLES = List.of("a", "b", "c", "d");
  static final int MAX_ID = 8;
  static final List<String> TEXTS =
      List.of("a", "A", "á", "a ", "ab", "b", "ß", "ss", "1", "01", "2", "", "a'b");
  static final List<String> LABELS = List.of("a", "b", "2");

  /** Besides these, each table has {@code id}, a version {@code v}, and a column of its own. */
  private static final List<String> COLUMNS =
      List.of("p", "n", "amount", "word", "code", "label", "born");

  private final DatabaseEngine engine;
  private final Random random;
  private int version;

  /** One transaction's statements, all on one table. */
  record GeneratedWrite(String table, String sql) {}

  GeneratedTables(DatabaseEngine engine, Random random) {
    this.engine = engine;
    this.random = random;
  }

  /**
   * Returns the DDL. Changes to {@code a} cascade to {@code b}, and from there to {@code c}. Table
   * {@code d} has orphans, and on PostgreSQL does not log its old values. No index has {@code n}.
   */
  String schema() {
    boolean postgres = engine == DatabaseEngine.POSTGRESQL;
    StringBuilder sql =
        new StringBuilder(postgres ? "create type label as enum ('a', 'b', '2');" : "");
    for (String table : TABLES) {
      sql.append(
          """
          create table %s (id %s primary key, p int, n int, amount decimal(5, 2), word %s, code %s,
            label %s, born date, %1$s_own int, v int not null);
          """
              .formatted(
                  table,
                  table.equals("d") ? "bigint" : "int",
                  postgres ? postgresText(table) : mySqlText(table),
                  postgres ? "char(3)" : "char(3) character set latin1",
                  postgres ? "label" : "enum('a', 'b', '2')"));
      for (String column : List.of("p", "amount", "word", "code", "label", "born", own(table))) {
        sql.append("create index %s_by_%s on %1$s (%2$s);".formatted(table, column));
      }
      if (postgres && !table.equals("d")) {
        sql.append("alter table %s replica identity full;".formatted(table));
      }
    }
    return sql
        + "alter table b add foreign key (p) references a (id) on update cascade on delete cascade;"
        + "alter table c add foreign key (p) references b (id) on update cascade on delete set"
        + " null";
  }

  static String own(String table) {
    return table + "_own";
  }

  static String quoted(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  String insert(String table, int id) {
    List<String> values = new ArrayList<>(List.of("" + id));
    COLUMNS.forEach(column -> values.add(valueFor(column)));
    values.add(valueFor(own(table)));
    values.add("" + ++version);
    return "insert into %s values (%s)".formatted(table, String.join(", ", values));
  }

  /** Returns a write, which may break a constraint or match no row. */
  GeneratedWrite write() {
    String table = TABLES.get(random.nextInt(TABLES.size()));
    String where = " where " + (random.nextInt(5) == 0 ? "p" : "id") + " = " + id();
    int kind = random.nextInt(20);
    if (kind < 10) {
      return new GeneratedWrite(table, insert(table, id()));
    } else if (kind < 12) {
      return new GeneratedWrite(table, "delete from " + table + " where id = " + id());
    }
    List<String> changes = new ArrayList<>(List.of("v = " + ++version));
    if (kind < 15) {
      changes.add("id = " + id());
    }
    for (String column : COLUMNS) {
      if (random.nextInt(3) == 0) {
        changes.add(column + " = " + valueFor(column));
      }
    }
    if (random.nextInt(3) == 0) {
      changes.add(own(table) + " = " + valueFor(own(table)));
    }
    return new GeneratedWrite(
        table, "update " + table + " set " + String.join(", ", changes) + where);
  }

  private String valueFor(String column) {
    if (random.nextInt(10) == 0) {
      return "null";
    }
    return switch (column) {
      case "word", "code" ->
          column.equals("word") && random.nextInt(40) == 0
              ? "'ⓐ'" // Equal to 'a' under some collations, and unknown to CollationFolder.
              : quoted(TEXTS.get(random.nextInt(TEXTS.size())));
      case "label" -> quoted(LABELS.get(random.nextInt(LABELS.size())));
      case "born" -> "'2020-01-0" + id() + "'";
      case "amount" -> id() + (random.nextInt(4) == 0 ? ".5" : "");
      default -> "" + id();
    };
  }

  private int id() {
    return 1 + random.nextInt(MAX_ID);
  }

  private static String postgresText(String table) {
    return table.equals("c") ? "text collate \"C\"" : "varchar(9)";
  }

  private static String mySqlText(String table) {
    return "varchar(9) character set utf8mb4"
        + switch (table) {
          case "c" -> " collate utf8mb4_bin";
          case "d" -> "";
          default -> " collate utf8mb4_unicode_ci";
        };
  }
}
