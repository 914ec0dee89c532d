package dev.freshet.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.cdc.mysql.binlog.BinlogPosition;
import dev.freshet.cdc.mysql.catalog.ForeignKey;
import dev.freshet.cdc.mysql.catalog.MySqlColumn;
import dev.freshet.cdc.mysql.catalog.TableDefinition;
import dev.freshet.cdc.mysql.catalog.TableDefinitionFormat;
import dev.freshet.core.settings.TableName;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StoredFormatsTest {
  @Test
  void aPlaceOfVersion1() {
    String stored = "1 AbCd {\"ts_sec\":1700000000,\"file\":\"binlog.000001\",\"pos\":4}";
    BinlogResumePoint place =
        new BinlogResumePoint("AbCd", new BinlogPosition("binlog.000001", 4), 1_700_000_000);

    assertThat(place.stored()).isEqualTo(stored);
    assertThat(BinlogResumePoint.parse(stored)).contains(place);
    assertThat(
            BinlogResumePoint.parse(stored.replace("}", ",\"gtids\":\"0-1-9\",\"server_id\":1}")))
        .contains(place);
    assertThat(BinlogResumePoint.parse("2" + stored.substring(1))).isEmpty();
  }

  /** Checkpoints hold the digest of this text, so a change to it would flush every cache. */
  @Test
  void theTextOfADefinition() {
    TableDefinition song =
        new TableDefinition(
            new TableName("shop", "so.ng"),
            "BASE TABLE",
            "InnoDB",
            List.of(
                new MySqlColumn("id", "int", "int unsigned", "", ""),
                new MySqlColumn("album", "char", "char(3)", "utf8mb4_bin", "STORED")),
            List.of("id"),
            List.of(List.of("id"), List.of("album", "id")),
            false,
            List.of(
                new ForeignKey(
                    List.of("album"),
                    new TableName("shop", "album"),
                    List.of("code"),
                    ForeignKey.ReferentialAction.SET_NULL,
                    ForeignKey.ReferentialAction.CASCADE)),
            Map.of(),
            0);

    assertThat(TableDefinitionFormat.of(List.of(song)))
        .isEqualTo(
            """
            [Definition[name=shop."so.ng", kind=BASE TABLE, engine=InnoDB, columns=[\
            MySqlColumn[name=id, type=int, declaredType=int unsigned, collation=, generation=], \
            MySqlColumn[name=album, type=char, declaredType=char(3), collation=utf8mb4_bin, \
            generation=STORED]], primaryKey=[id], uniqueKeys=[[id], [album, id]], hashed=false, \
            cascades=[ForeignKey[columns=[album], parent=shop.album, referenced=[code], \
            onDelete=SET_NULL, onUpdate=CASCADE]]]]\
            """);
  }
}
