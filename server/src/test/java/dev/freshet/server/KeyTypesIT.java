package dev.freshet.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The client and the cdc-consumer must give each key one name, whichever way it is spelled. */
class KeyTypesIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private enum Mood {
    happy
  }

  private record Case(String type, String literal, List<Object> spellings) {
    Case(String type, String literal, Object... spellings) {
      this(type, literal, List.of(spellings));
    }
  }

  private static final String ID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";

  private static final List<Case> CASES =
      List.of(
          new Case("smallint", "-7", (short) -7, -7L, "-007"),
          new Case("int not null default 5", "0", 0, "+0", new BigDecimal("0.00")),
          new Case(
              "bigint", "9223372036854775807", Long.MAX_VALUE, BigInteger.valueOf(Long.MAX_VALUE)),
          new Case("positive", "3", 3, "3"),
          new Case("text", "e'{a}:b%\\n''; -- José 🙂 '", "{a}:b%\n'; -- José 🙂 "),
          new Case("varchar(9)", "''", ""),
          new Case("char(5)", "'ab'", "ab", "ab   ", "ab        "),
          new Case("uuid", "'" + ID + "'", UUID.fromString(ID), ID.toUpperCase(Locale.ROOT)),
          new Case("numeric(10, 3)", "1200.5", new BigDecimal("1200.50"), "1.2005e3"),
          new Case("numeric", "1000", 1000, new BigDecimal("1E+3")),
          new Case("boolean", "false", false, "FALSE"),
          new Case("date", "'1582-10-10'", LocalDate.of(1582, 10, 10), "1582-10-10"),
          new Case(
              "timestamp",
              "'2024-03-31 02:30:00.000001'",
              LocalDateTime.parse("2024-03-31T02:30:00.000001"),
              "2024-03-31 02:30:00.000001000"),
          new Case("timestamp(0)", "'0001-01-01'", LocalDateTime.of(1, 1, 1, 0, 0)),
          new Case(
              "timestamptz",
              "'2024-02-29 12:00+05:30'",
              Instant.parse("2024-02-29T06:30:00Z"),
              OffsetDateTime.parse("2024-02-29T01:30-05:00"),
              "2024-02-29 12:00+05:30"),
          new Case("\"Odd One\".\"Mood\"", "'so so'", "so so"),
          new Case("blob", "'\\x01'", "\\x01"),
          new Case("mood", "'happy'", Mood.happy, "happy"),
          new Case("bytea", "'\\x00ff7b'", new byte[] {0, -1, '{'}, "\\x00FF7B"));

  @Test
  void everySpellingSharesOneEntryThatInsertUpdateAndDeleteAllReach() {
    deployment
        .create(
            "alter database "
                + deployment.name
                + " set bytea_output = escape;create type mood as enum ('sad', 'happy'); create"
                + " domain positive as int check (value > 0);create schema \"Odd One\"; create type"
                + " \"Odd One\".\"Mood\" as enum ('so so'); create domain blob as bytea;"
                + each(
                    i ->
                        "create table t%d (k %s primary key, name text);"
                            .formatted(i, CASES.get(i).type())),
            each(i -> "t%d: {table: t%d, max-staleness: 10m}\n".formatted(i, i)))
        .start();
    long flushes = deployment.flushes();
    List<FreshCache<Object, JsonNode>> caches =
        IntStream.range(0, CASES.size())
            .mapToObj(i -> deployment.cache("t" + i, Object.class))
            .toList();
    assertAll(caches, null);

    deployment.sql(
        each(i -> "insert into t%d values (%s, 'first');".formatted(i, CASES.get(i).literal())));
    assertAll(caches, "first");
    deployment.sql(each(i -> "update t%d set name = 'second';".formatted(i)));
    assertAll(caches, "second");
    deployment.sql(each(i -> "delete from t%d;".formatted(i)));
    assertAll(caches, null);

    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  private record LineKey(String skuCode, long orderId) {}

  @Test
  void aRecordIsMatchedToAKeyOfSeveralColumnsByName() {
    deployment.create(
        "create table line (name text, sku_code text, order_id int, primary key (order_id,"
            + " sku_code)); insert into line values ('old', 'a:b', 1)",
        "line: {table: line, max-staleness: 10m}");
    FreshCache<LineKey, JsonNode> lines = deployment.cache("line", LineKey.class);
    assertThat(Reads.name(lines, new LineKey("a:b", 1))).isEqualTo("old");
    deployment.start();
    Reads.awaitRedisHit(lines, new LineKey("a:b", 1));

    assertThat(deployment.run("get", "line", "1", "a:b").err()).contains("REDIS");
    deployment.sql("update line set name = 'new'");
    deployment.awaitCaughtUp();

    assertThat(Reads.name(lines, new LineKey("a:b", 1))).isEqualTo("new");
  }

  @Test
  void anAliasStoredBeforeTheTypesWereKnownIsNeverVouchedFor() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    FreshCache<String, JsonNode> items = deployment.cache("item", String.class);
    Reads.awaitRedisHit(items, "001");
    deployment.start();

    deployment.sql("update item set name = 'new' where id = 1");
    deployment.awaitCaughtUp();

    assertThat(Reads.name(items, "001")).isEqualTo("new");
    assertThatThrownBy(() -> items.get("one"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("id: expected a whole number");
  }

  private void assertAll(List<FreshCache<Object, JsonNode>> caches, String name) {
    deployment.awaitCaughtUp();
    for (int i = 0; i < CASES.size(); i++) {
      FreshCache<Object, JsonNode> cache = caches.get(i);
      List<Object> spellings = CASES.get(i).spellings();
      assertThat(Reads.name(cache, spellings.get(0))).as(CASES.get(i).type()).isEqualTo(name);
      spellings.forEach(spelling -> Reads.assertHit(cache, spelling));
    }
  }

  private static String each(IntFunction<String> text) {
    return IntStream.range(0, CASES.size()).mapToObj(text).collect(joining());
  }
}
