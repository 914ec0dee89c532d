package dev.freshet.core.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.entry.CacheEntry;
import dev.freshet.core.entry.StoredEntryAndLease;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Samples of the stored forms of origins, which programs of different releases compare. */
class OriginFormatsTest {
  private static final ConnectionOrigin CONNECTION =
      new ConnectionOrigin(
          "1800000000.000001",
          Map.of(ConnectionOrigin.DATABASE, "shop", ConnectionOrigin.table("t"), "public"),
          "app",
          false);

  @Test
  void aPublishedOriginOfVersion1StillMatches() {
    CapturedOrigin captured = CapturedOrigin.parse("1 CB-wkuLo 8FaEhSJ9 esw9lulz").orElseThrow();

    assertThat(captured).isEqualTo(CapturedOrigin.of(CONNECTION, label -> true));
    assertThat(CapturedOrigin.parse("2 a b")).isEmpty();
  }

  @Test
  void aTiedEntryOfVersion2StillOpens() {
    CacheEntry entry =
        StoredEntryAndLease.of(
                HexFormat.of()
                    .parseHex(
                        "029e77e9b701fffffffffffffffe01a3185c5000001901a318933e8053397875045f910b7b7d"))
            .entry();

    assertThat(entry.header())
        .isEqualTo(
            new CacheEntry.Header(
                -2, 1_800_000_000_000L, 25, 1_800_003_600_000L, CONNECTION.digest()));
    assertThat(entry.value()).asString(UTF_8).isEqualTo("{}");
  }
}
