package dev.freshet.core.settings;

import static java.util.Objects.requireNonNull;

import java.util.List;

/**
 * The {@code watch} setting: the tables that observed caches may depend on.
 *
 * @param all whether every table is watched. On MySQL, that means the tables of the URL's database.
 * @param patterns names in which {@code *} stands for any text; empty if {@code all} is set
 */
public record WatchList(boolean all, List<TableName> patterns) {
  /** The value of a deployment without the setting. */
  public static final WatchList NONE = new WatchList(false, List.of());

  /** Reads the setting from the root of a file. */
  public static WatchList read(SettingNode root) {
    SettingNode watch = root.get("watch");
    if (watch.isSection()) {
      throw watch.problem("expected `all`, or a list of tables such as [owners, pets]");
    }
    List<SettingNode> items = watch.items();
    if (items.stream().anyMatch(item -> item.text().equalsIgnoreCase("all"))) {
      if (items.size() > 1) {
        throw watch.problem("`all` must stand alone. For a table of that name, write its schema.");
      }
      return new WatchList(true, List.of());
    }
    return new WatchList(
        false, items.stream().map(item -> item.parse(WatchList::pattern)).toList());
  }

  /** Whether anything is watched. */
  public boolean isSet() {
    return all || !patterns.isEmpty();
  }

  /**
   * Whether a pattern names this table. Use {@link #all} as well.
   *
   * @param defaultSchema the schema of a pattern that has none
   */
  public boolean names(TableName table, String defaultSchema) {
    return patterns.stream().anyMatch(pattern -> matches(pattern, table, defaultSchema));
  }

  /** Whether one pattern names a table that is given with its schema. */
  public static boolean matches(TableName pattern, TableName table, String defaultSchema) {
    String schema = requireNonNull(table.schema());
    return (pattern.schema() == null
            ? schema.equals(defaultSchema)
            : matches(pattern.schema(), schema))
        && matches(pattern.table(), table.table());
  }

  private static boolean matches(String pattern, String name) {
    List<String> pieces = List.of(pattern.split("\\*", -1));
    if (pieces.size() == 1 || !name.startsWith(pieces.get(0))) {
      return pattern.equals(name);
    }
    int from = pieces.get(0).length();
    for (String piece : pieces.subList(1, pieces.size() - 1)) {
      int at = name.indexOf(piece, from);
      if (at < 0) {
        return false;
      }
      from = at + piece.length();
    }
    return name.substring(from).endsWith(pieces.get(pieces.size() - 1));
  }

  private static TableName pattern(String text) {
    if (text.matches("(?i)true|false|yes|no|on|off|none") || text.matches("[^\"]*,.*")) {
      throw new IllegalArgumentException(
          "expected `all`, or a list of tables in brackets, such as [owners, pets]");
    }
    return TableName.parse(text);
  }
}
