package dev.freshet.client.internal.analysis;

import static java.util.stream.Collectors.joining;

import dev.freshet.client.internal.analysis.RowCondition.ColumnTie;
import dev.freshet.client.internal.analysis.TableOccurrence.BoundColumn;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.watch.FindingKind;
import dev.freshet.core.watch.Tag;
import dev.freshet.core.watch.WatchedColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Takes the tags of one statement, in rounds. The first round has the rows that constants select.
 * Each later round looks up what the last round's rows join to. The stamps of rows are always taken
 * before a lookup reads them (rule 10), so a change to what it read invalidates the entry.
 */
final class TagPlanner {
  /** The limit on one statement's key lookups. Tables that would need more are taken whole. */
  private static final int MAX_LOOKUPS = 16;

  /** The limit on the rows that one lookup reads, however many tags the load may still take. */
  private static final int MAX_LOOKUP_ROWS = 1000;

  private final AnalysisContext context;
  private final KeyLookup lookup;

  /** The occurrences that have no tags yet, each with its joins. */
  private final Map<RowSelector, List<ColumnTie>> open = new LinkedHashMap<>();

  /** The rows that the entry depends on, and that no lookup has started from yet. */
  private final Map<TableOccurrence, RowSelection> seeds = new LinkedHashMap<>();

  /** The tags to take next: each wide tag, with the row tags that must follow it. */
  private final Map<Tag, Set<Tag>> pending = new LinkedHashMap<>();

  private final Set<Tag> rowTags = new HashSet<>();
  private int rowTagsLeft;
  private int lookups;

  TagPlanner(AnalysisContext context, KeyLookup lookup) {
    this.context = context;
    this.lookup = lookup;
    this.rowTagsLeft = context.collector().rowTagsLeft();
  }

  void addWhole(TableName relation) {
    pending.putIfAbsent(Tag.ofTable(relation), Set.of());
  }

  void add(TableOccurrence table) {
    RowSelector selector = new RowSelector(context, table);
    RowSelection rows = selector.byConstants(rowTagsLeft);
    if (rows == null) {
      open.put(selector, selector.joins());
    } else {
      addRows(table, rows);
    }
  }

  /** Lets lookups start from rows whose changes invalidate the entry without any tag. */
  void addSeed(TableOccurrence table, RowSelection rows) {
    seeds.put(table, rows);
  }

  void takeAll() throws SQLException {
    while (!open.isEmpty() && !seeds.isEmpty() && context.isVouchable()) {
      Map<BoundColumn, Set<ColumnValue>> found = new HashMap<>();
      for (Map.Entry<TableOccurrence, RowSelection> seed : seeds.entrySet()) {
        lookUp(seed.getKey(), seed.getValue(), found);
      }
      seeds.clear();
      open.entrySet().removeIf(table -> narrow(table.getKey(), table.getValue(), found));
    }
    for (RowSelector selector : open.keySet()) {
      context.note(selector.obstacle());
      addWhole(selector.table().name());
    }
    takePending();
  }

  private void lookUp(
      TableOccurrence table, RowSelection rows, Map<BoundColumn, Set<ColumnValue>> found)
      throws SQLException {
    Set<WatchedColumn> wanted = new LinkedHashSet<>();
    Map<RowSelector, WatchedColumn> waiting = new HashMap<>();
    for (Map.Entry<RowSelector, List<ColumnTie>> other : open.entrySet()) {
      for (ColumnTie join : other.getValue()) {
        if (!join.right().table().equals(table)) {
          continue;
        }
        WatchedColumn source = join.right().column();
        if (!join.left().column().isTagged()) {
          other.getKey().blame(FindingKind.COLUMN_NOT_TAGGED, join.left().column().name());
        } else if (rows.values().keySet().equals(Set.of(source))) {
          found.put(join.right(), rows.values().getOrDefault(source, Set.of()));
        } else if (KeyLookup.canRead(source)) {
          wanted.add(source);
          waiting.put(other.getKey(), join.left().column());
        }
      }
    }
    if (wanted.isEmpty()
        || lookups == MAX_LOOKUPS
        || !table.isSurelyReadable()
        || !KeyLookup.canFind(rows)) {
      return;
    }
    Optional<Map<WatchedColumn, Set<ColumnValue>>> values = Optional.empty();
    if (rowTagsLeft > 0) {
      lookups++;
      takePending();
      context.collector().beforeLookup();
      values =
          lookup.read(
              table.name(), rows, List.copyOf(wanted), Math.min(rowTagsLeft, MAX_LOOKUP_ROWS));
    }
    if (values.isPresent()) {
      values.get().forEach((column, each) -> found.put(new BoundColumn(table, column), each));
    } else {
      waiting.forEach((other, column) -> other.blame(FindingKind.TOO_MANY_ROWS, column.name()));
    }
  }

  private boolean narrow(
      RowSelector selector, List<ColumnTie> joins, Map<BoundColumn, Set<ColumnValue>> found) {
    RowSelection best = null;
    for (ColumnTie join : joins) {
      Set<ColumnValue> values = found.get(join.right());
      if (values != null) {
        best =
            RowSelector.better(best, selector.byValues(join.left().column(), values, rowTagsLeft));
      }
    }
    if (best != null) {
      addRows(selector.table(), best);
    }
    return best != null;
  }

  private void addRows(TableOccurrence table, RowSelection rows) {
    rows.values()
        .forEach(
            (column, values) -> {
              for (ColumnValue value : values) {
                Tag tag = Tag.ofRows(table.name(), column.name(), value.canonical());
                if (rowTags.add(tag)) {
                  rowTagsLeft--;
                  pending
                      .computeIfAbsent(
                          Tag.ofColumn(table.name(), column.name()),
                          absent -> new LinkedHashSet<>())
                      .add(tag);
                }
              }
            });
    boolean always = rows.isByRowOnEveryChange();
    context.note(
        always ? FindingKind.BY_ROW : FindingKind.BY_ROW_ON_INSERT,
        table.name().toString(),
        rows.values().keySet().stream()
            .filter(column -> always || column.tagging() != WatchedColumn.Tagging.ALL)
            .map(WatchedColumn::name)
            .collect(joining(", ")));
    seeds.put(table, rows);
  }

  private void takePending() {
    List<Tag> tags = new ArrayList<>();
    pending.forEach(
        (wide, rows) -> {
          tags.add(wide);
          tags.addAll(rows);
        });
    pending.clear();
    if (!tags.isEmpty()) {
      context.collector().takeStamps(tags);
    }
  }
}
