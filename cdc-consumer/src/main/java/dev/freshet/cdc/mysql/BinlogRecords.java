package dev.freshet.cdc.mysql;

import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import dev.freshet.cdc.database.LogEvent;
import dev.freshet.cdc.database.LogReader;
import dev.freshet.core.settings.TableName;
import io.debezium.relational.RelationalChangeRecordEmitter;
import java.util.List;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Reads the records of Debezium's MySQL and MariaDB connectors. */
final class BinlogRecords implements LogReader.Decoder {
  private final MySqlCatalog catalog;
  private final TableName beatTable;
  private final Fence fence;
  private final String server;

  /** The first half of an update that changed a primary key, which Debezium splits in two. */
  private @Nullable Struct rekeyed;

  BinlogRecords(MySqlCatalog catalog, TableName beatTable, Fence fence, String server) {
    this.catalog = catalog;
    this.beatTable = beatTable;
    this.fence = fence;
    this.server = server;
  }

  @Override
  public List<LogEvent> decode(SourceRecord record, LogEvent.Confirmation unused) {
    if (!(record.value() instanceof Struct value)) {
      return List.of();
    } else if (value.schema().field("ddl") != null) {
      return ofDdl(
          new Ddl(value.getString("ddl"), Strings.nullToEmpty(value.getString("databaseName"))));
    } else if (value.schema().field("op") == null) {
      return List.of();
    }
    Struct source = value.getStruct("source");
    TableName table =
        catalog.names().resolve(new TableName(source.getString("db"), source.getString("table")));
    Struct before = value.getStruct("before");
    Struct after = value.getStruct("after");
    if (table.equals(beatTable)) {
      return ofBeat(before, after, record);
    }
    // An update and a delete cascade differently, so the halves are joined again.
    if (record.headers().lastWithName(RelationalChangeRecordEmitter.PK_UPDATE_NEWKEY_FIELD)
        != null) {
      rekeyed = before;
      return List.of();
    }
    long number = fence.next();
    if (record.headers().lastWithName(RelationalChangeRecordEmitter.PK_UPDATE_OLDKEY_FIELD)
        != null) {
      return List.of(
          new LogEvent.Update(number, table, image(table, rekeyed), image(table, after)));
    }
    return List.of(
        switch (value.getString("op")) {
          case "c" -> new LogEvent.Insert(number, table, image(table, after));
          case "u" -> new LogEvent.Update(number, table, image(table, before), image(table, after));
          case "d" -> new LogEvent.Delete(number, table, image(table, before));
          case "t" -> new LogEvent.Wholesale(number, table, "was truncated");
          default -> throw new IllegalStateException("Unknown operation");
        });
  }

  /** Much DDL changes rows and leaves the catalog as it was, as a swap of two tables does. */
  private List<LogEvent> ofDdl(Ddl ddl) {
    List<TableName> altered = catalog.capture().stream().filter(ddl::mayChange).toList();
    if (altered.isEmpty()) {
      return List.of();
    }
    long number = fence.next();
    catalog.noteDdl(number);
    return altered.stream()
        .<LogEvent>map(table -> new LogEvent.Wholesale(number, table, "was altered"))
        .toList();
  }

  /** All that a beat vouches for has passed the gate before it, so it need not wait itself. */
  private List<LogEvent> ofBeat(
      @Nullable Struct before, @Nullable Struct after, SourceRecord record) {
    if (before == null
        || after == null
        || !after.get("id").equals(RawCells.KNOWN + BeatTable.BEAT)
        || after.get("text").equals(before.get("text"))) {
      return List.of();
    }
    String text = after.getString("text").substring(RawCells.KNOWN.length());
    return List.of(
        new LogEvent.BeatSeen(
            Fence.ALWAYS_VISIBLE,
            text,
            () -> fence.confirm(Place.before(server, record.sourceOffset()))));
  }

  /**
   * A row from before the table's last DDL may be misread, and the flush for that DDL covers it.
   */
  private LogEvent.Image image(TableName table, @Nullable Struct row) {
    return name -> {
      List<MySqlColumn> columns = catalog.columnsOf(table);
      int position = Iterables.indexOf(columns, column -> column.name().equalsIgnoreCase(name));
      if (row == null || position < 0 || row.schema().fields().size() != columns.size()) {
        return LogEvent.NoText.UNKNOWN;
      }
      return columns
          .get(position)
          .cell((String) row.getWithoutDefault(row.schema().fields().get(position).name()));
    };
  }
}
