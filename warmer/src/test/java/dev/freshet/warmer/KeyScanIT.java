package dev.freshet.warmer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import dev.freshet.core.sql.OriginQuery;
import dev.freshet.sandbox.Database;
import dev.freshet.warmer.internal.keys.DatabaseKeyScan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A Bloom filter is sound only if its scan meets every key. */
class KeyScanIT {
  private static final Database DATABASE = WarmerFixture.POSTGRES.createDatabase("scan");
  private static final int ROWS = DatabaseKeyScan.PAGE_KEYS + 500;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          TEXT        | concat('{:%''', md5(n::text))
          PADDED_TEXT | n::char(8)
          INTEGER     | lpad(n::text, 6, '0')
          NUMERIC     | (n / 1000.0)::numeric(9, 4)
          UUID        | md5(n::text)::uuid
          BYTES       | int4send(n * 99991)
          DATE        | date '1580-01-01' + n
          TIMESTAMP   | timestamp '2024-03-31 02:30' + n * interval '1 microsecond'
          INSTANT     | timestamptz '2024-10-27 00:00Z' + n * interval '1 second'
          """)
  void everyKeyIsMetOnceAcrossPages(KeyType type, String value) throws Exception {
    String rows =
        "(select n %% 2 = 0 a, %s b from generate_series(1, %d) n)".formatted(value, ROWS);
    KeyShape shape = new KeyShape(List.of("a", "b"), List.of(KeyType.BOOLEAN, type));

    assertThat(keysOf(rows, shape)).hasSize(ROWS).doesNotHaveDuplicates();
  }

  @Test
  void aWholePageOfRowsThatAreNoKeysIsPassedOver() throws Exception {
    String rows =
        "(select date '-infinity' a, generate_series(1, %d) b union select '2024-02-29', 1 union select null, 2)"
            .formatted(ROWS);

    assertThat(
            keysOf(rows, new KeyShape(List.of("a", "b"), List.of(KeyType.DATE, KeyType.INTEGER))))
        .containsExactly(List.of("2024-02-29", "1"));
  }

  private static List<List<String>> keysOf(String rows, KeyShape shape) throws Exception {
    List<List<String>> keys = new ArrayList<>();
    new DatabaseKeyScan(
            DATABASE.dataSource(),
            dialect -> rows,
            shape.names(),
            shape,
            Duration.ofMinutes(1),
            OriginQuery::ofServer,
            anySession -> true)
        .forEachPage(List.of(), (page, cursor) -> keys.addAll(page));
    return keys;
  }
}
