package dev.freshet.cdc.mysql.binlog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.settings.TableName;
import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Events that no server here can be made to write. */
class BinlogEventParserTest implements BinlogEventParser.BinlogListener {
  private static final TableName ITEM = new TableName("d", "t");
  private static final int TABLE_MAP = 19;
  private static final int WRITE_ROWS = 23;

  /** Table 1, no flags, `d`.`t`, and one column, whose type and metadata follow. */
  private static final String MAP_OF_ITEM = "010000000000" + "0000" + "016400" + "017400" + "01";

  /** Table 1, the end of its statement, one column that is shown, and the INT 7. */
  private static final String ROW = "010000000000" + "0100" + "01" + "01" + "00" + "07000000";

  private final List<BinlogRecord> records = new ArrayList<>();
  private final BinlogEventParser parser =
      new BinlogEventParser(new BinlogPosition("f", 4), Set.of(), this);

  @Test
  void anUnknownEventConcernsEveryTable_unlessItSaysThatItMayBeIgnored() throws Exception {
    parse(99, 0x80, "00");
    assertThat(records).isEmpty();

    parse(99, 0, "00");
    assertThat(records)
        .containsExactly(
            new BinlogRecord.UnreadableRecord(
                null,
                "may have changed in an event that cannot be read: it has the unknown type 99"));
  }

  @Test
  void anUnknownColumnOrAShortRowConcernsItsTable_andTheNextEventIsRead() throws Exception {
    parse(TABLE_MAP, 0, MAP_OF_ITEM + "63" + "00");
    parse(WRITE_ROWS, 0, ROW);
    parse(TABLE_MAP, 0, MAP_OF_ITEM + "08" + "00");
    parse(WRITE_ROWS, 0, ROW);
    parse(TABLE_MAP, 0, MAP_OF_ITEM + "03" + "00");
    parse(WRITE_ROWS, 0, ROW);

    assertThat(records).hasSize(3);
    assertThat(records.subList(0, 2))
        .extracting(record -> ((BinlogRecord.UnreadableRecord) record).table())
        .containsExactly(ITEM, ITEM);
    assertThat(((BinlogRecord.RowChange) records.get(2)).after().get(0).text(false)).isEqualTo("7");
  }

  @Test
  void anyDamagedRowEventIsReportedOrRead_andEndsWhereItsHeaderSays() throws Exception {
    Random random = new Random(1);
    for (int i = 0; i < 5_000; i++) {
      byte[] rest = new byte[1 + random.nextInt(20)];
      random.nextBytes(rest);
      records.clear();

      parse(
          TABLE_MAP,
          0,
          MAP_OF_ITEM
              + HexFormat.of().formatHex(rest, 0, 1)
              + "02"
              + "%04x".formatted(random.nextInt(1 << 16)));
      parse(WRITE_ROWS, 0, "010000000000" + "0100" + "0101" + HexFormat.of().formatHex(rest));

      assertThat(records).isNotEmpty();
    }
  }

  @Override
  public Optional<TableName> captured(TableName logged) {
    return Optional.of(logged).filter(ITEM::equals);
  }

  @Override
  public void accept(BinlogRecord record) {
    records.add(record);
  }

  private void parse(int type, int flags, String hexBody) throws Exception {
    byte[] body = HexFormat.of().parseHex(hexBody);
    byte[] event = new byte[19 + body.length];
    ByteBuffer.wrap(event)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(1)
        .put((byte) type)
        .putInt(1)
        .putInt(event.length)
        .putInt(0)
        .putShort((short) flags)
        .put(body);
    ByteArrayInputStream source = new ByteArrayInputStream(event);

    parser.parseNext(source);

    assertThat(source.available()).isZero();
  }
}
