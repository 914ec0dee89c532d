package dev.freshet.cdc.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import dev.freshet.core.settings.TableName;
import io.debezium.function.Predicates;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StatementsTest {
  private static final TableName ITEM = new TableName("shop", "item");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          true  | shop    | rename /* online */ table item to _old, _new to item
          true  | shop    | /*!40000 ALTER TABLE `ITEM` DISABLE KEYS */
          true  | shop    | SET STATEMENT lock_wait_timeout=1 FOR truncate item
          true  | shop    | DROP TABLE `contemporary`, `item`
          true  | archive | alter table archive.log exchange partition p0 with table item
          true  | ~~      | drop database shop
          false | other   | alter table item add n int
          false | shop    | alter table item_log add n int
          """)
  void ddlThatMayChangeATableIsKeptAndRecognised(boolean expected, String database, String text) {
    assertThat(isKept(text)).isTrue();
    assertThat(new Ddl(text, database).mayChange(ITEM)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "GRANT CREATE, INDEX ON shop.* TO app IDENTIFIED BY 'pw'",
        "/* tool */ CREATE OR REPLACE USER 'schema-registry' IDENTIFIED BY 'pw'",
        "-- tool\nINSERT INTO item VALUES ('create a table')",
        "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS `item`",
        "SAVEPOINT `a`"
      })
  void nothingElseReachesKafka(String text) {
    assertThat(isKept(text)).isFalse();
  }

  @Test
  void aPlaceIsAStoredFormat() {
    String stored = "1 AbCd {\"file\":\"binlog.000001\",\"pos\":4}";

    assertThat(Place.parse(stored))
        .contains(
            Place.before(
                "AbCd", ImmutableMap.of("file", "binlog.000001", "pos", 4, "row", 1, "event", 2)));
    assertThat(Place.parse(stored).orElseThrow().stored()).isEqualTo(stored);
    assertThat(Place.parse("2" + stored.substring(1))).isEmpty();
  }

  private static boolean isKept(String text) {
    return !Predicates.includes(Ddl.IRRELEVANT, Pattern.CASE_INSENSITIVE | Pattern.DOTALL)
        .test(text);
  }
}
