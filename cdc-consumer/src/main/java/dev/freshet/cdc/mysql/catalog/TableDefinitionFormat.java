package dev.freshet.cdc.mysql.catalog;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;

/**
 * Writes tables' definitions as the text whose digest a checkpoint keeps. This is a stored format:
 * any change to it flushes every cache at the next upgrade.
 */
public final class TableDefinitionFormat {
  private TableDefinitionFormat() {}

  public static String of(List<TableDefinition> tables) {
    return list(tables, TableDefinitionFormat::of);
  }

  static String of(TableDefinition table) {
    return ("Definition[name=%s, kind=%s, engine=%s, columns=%s, primaryKey=%s, uniqueKeys=%s,"
            + " hashed=%s, cascades=%s]")
        .formatted(
            table.name(),
            table.kind(),
            table.engine(),
            list(table.columns(), TableDefinitionFormat::column),
            names(table.primaryKey()),
            list(table.uniqueKeys(), TableDefinitionFormat::names),
            table.hashed(),
            list(table.cascades(), TableDefinitionFormat::foreignKey));
  }

  private static String column(MySqlColumn column) {
    return "MySqlColumn[name=%s, type=%s, declaredType=%s, collation=%s, generation=%s]"
        .formatted(
            column.name(),
            column.type(),
            column.declaredType(),
            column.collation(),
            column.generation());
  }

  private static String foreignKey(ForeignKey key) {
    return "ForeignKey[columns=%s, parent=%s, referenced=%s, onDelete=%s, onUpdate=%s]"
        .formatted(
            names(key.columns()),
            key.parent(),
            names(key.referenced()),
            action(key.onDelete()),
            action(key.onUpdate()));
  }

  private static String action(ForeignKey.ReferentialAction action) {
    return switch (action) {
      case NONE -> "NONE";
      case CASCADE -> "CASCADE";
      case SET_NULL -> "SET_NULL";
    };
  }

  private static String names(List<String> names) {
    return list(names, name -> name);
  }

  private static <T> String list(List<T> items, Function<T, String> text) {
    return items.stream().map(text).collect(joining(", ", "[", "]"));
  }
}
