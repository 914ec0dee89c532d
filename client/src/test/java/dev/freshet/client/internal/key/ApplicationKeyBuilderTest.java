package dev.freshet.client.internal.key;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.core.key.KeyShape;
import dev.freshet.core.key.KeyType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ApplicationKeyBuilderTest {
  private enum Mood {
    happy
  }

  private record Everything(
      Mood mood,
      long orderId,
      BigDecimal price,
      UUID id,
      boolean paid,
      LocalDate day,
      LocalDateTime local,
      Instant at,
      OffsetDateTime offset,
      String text) {}

  @Test
  void canonicalPartsMakeTheKeyThatTheyCameFrom() {
    KeyShape shape =
        new KeyShape(
            List.of(
                "order_id", "mood", "price", "id", "paid", "day", "local", "at", "offset", "text"),
            List.of(
                KeyType.INTEGER,
                KeyType.TEXT,
                KeyType.NUMERIC,
                KeyType.UUID,
                KeyType.BOOLEAN,
                KeyType.DATE,
                KeyType.TIMESTAMP,
                KeyType.INSTANT,
                KeyType.INSTANT,
                KeyType.TEXT));
    Everything key =
        new Everything(
            Mood.happy,
            Long.MIN_VALUE,
            new BigDecimal("1200.5"),
            new UUID(1, 2),
            true,
            LocalDate.of(1, 1, 1),
            LocalDateTime.of(2024, 3, 31, 2, 30),
            Instant.parse("2024-02-29T06:30:00.000001Z"),
            OffsetDateTime.parse("2024-02-29T06:30Z"),
            " ");
    List<String> parts =
        shape.canonical(
            new ApplicationKeySplitter<>("c", Everything.class).values(key, shape.names()));

    assertThat(ApplicationKeyBuilder.compose(Everything.class, shape.names(), parts))
        .isEqualTo(key);
    assertThat(ApplicationKeyBuilder.compose(byte[].class, List.of("k"), List.of("\\x00ff")))
        .containsExactly(0, -1);
  }

  @Test
  void aPartThatTheTypeCannotHoldIsRefusedAndNotQuoted() {
    assertThatThrownBy(
            () ->
                ApplicationKeyBuilder.compose(Integer.class, List.of("id"), List.of("9999999999")))
        .hasMessage("a key of [id] makes no java.lang.Integer")
        .hasNoCause();
  }
}
