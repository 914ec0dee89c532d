package dev.freshet.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.sandbox.DatabaseEngine;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Row events of every shape invalidate by key, and no mark passes one that cannot be read. */
class BinlogEventsIT extends BinlogFixture {
  private static final String NAME_CACHE =
      "%s: {query: 'select name from %1$s where id = :id', key: [id], max-staleness: 10m,"
          + " depends-on: [{table: %1$s, key: [id]}]}";
  private static final String ODD_DATE =
      "set sql_mode = 'ALLOW_INVALID_DATES'; update %s set day = '2023-02-31', name = 'new'";

  /** The beat is in the same transaction, so it reaches the reader right behind the row. */
  @Test
  void aBeatRightBehindAnInvalidDateDoesNotVouchForTheOldRow() {
    deployment
        .create(
            "create table item (id int primary key, day date, name text); insert into item values"
                + " (1, null, 'old')",
            NAME_CACHE.formatted("item"))
        .start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
    long flushes = deployment.flushes();

    long beatTime = System.currentTimeMillis() + 1;
    deployment.sql(
        "begin; %s; update %s_freshet set text = concat(substring_index(text, ' ', 2), ' %d') where id = 1; commit"
            .formatted(ODD_DATE.formatted("item"), deployment.name, beatTime));
    await().until(() -> deployment.marks().get(0).time().orElseThrow().toEpochMilli() >= beatTime);

    assertThat(deployment.caches(1, "item", Integer.class).get(0).get(1).orElseThrow().toString())
        .contains("new");
    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void anIncidentFlushesEveryCache_andThePipelineGoesOn() {
    onOwnServer("max-binlog-stmt-cache-size=8192", "binlog-stmt-cache-size=4096");
    deployment
        .create(
            DeploymentFixture.ITEMS + "create table plain (body longtext) engine = MyISAM",
            DeploymentFixture.ITEM_CACHE)
        .start();

    assertThatThrownBy(
        () ->
            deployment.sql(
                "insert into plain values (repeat('x', 100000)), (repeat('y', 100000))"));
    deployment.awaitCaughtUp();

    assertThat(deployment.lastFlush()).contains("its binlog lost events");
  }

  @Test
  void oddTablesThatAreNotCachedDisturbNothing() {
    String other = deployment.name + "_other";
    deployment
        .create(
            DeploymentFixture.ITEMS
                + "create database %s; create table %1$s.item (day date, name text); insert into %1$s.item values (null, '');"
                    .formatted(other)
                + "create table archive (body longtext /*M! compressed */)",
            DeploymentFixture.ITEM_CACHE)
        .start();
    FreshCache<Integer, JsonNode> items = deployment.cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
    long flushes = deployment.flushes();

    // The last value spans more than one of the protocol's packets.
    executeAndAwaitCaughtUp(
        ODD_DATE.formatted(other + ".item")
            + "; insert into archive values (repeat('x', 1000)), (repeat('y', 9000000));"
            + " update archive set body = concat(body, 'z'); drop database "
            + other);

    Reads.assertHit(items, 1);
    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void aKeyIsFoundBehindColumnsOfEveryType() {
    Map<String, String> columns = new LinkedHashMap<>();
    columns.put("float", "1.5");
    columns.put("double", "2.5");
    columns.put("decimal(65, 30)", "-12345678901.5");
    columns.put("bit(1)", "1");
    columns.put("bit(17)", "65537");
    columns.put("year", "2024");
    columns.put("time", "'-838:59:59'");
    columns.put("time(3)", "'01:02:03.4'");
    columns.put("datetime(1)", "'2023-02-31 01:02:03.4'");
    columns.put("timestamp(5) null", "'2024-01-01 00:00:00.12345'");
    columns.put("char(255)", "'wide'");
    columns.put("char(3) character set latin1", "'abc'");
    columns.put("varchar(63)", "'short'");
    columns.put("varchar(64)", "'long'");
    columns.put("set('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i')", "'a,i'");
    columns.put("tinyblob", "x'00ff'");
    columns.put("mediumtext", "repeat('x', 70000)");
    columns.put("json", "'{\"a\": [1]}'");
    columns.put("point", "point(1, 2)");
    columns.put("int", "null");
    if (engine == DatabaseEngine.MARIADB) {
      columns.put("inet6", "'::1'");
      columns.put("varchar(255) compressed", "repeat('x', 200)");
      columns.put("blob compressed", "'small'");
    }
    List<String> types = List.copyOf(columns.keySet());
    deployment.create(
        """
        create table wide (%s, name varchar(9), id int primary key);
        set sql_mode = 'ALLOW_INVALID_DATES'; insert into wide values (%s, 'old', 1);
        create table by_key (id int primary key, name text) partition by key () partitions 2;
        create table computed (v int, d double as (cast(v as double)) stored, name text, id int primary key);
        create table hashed (name varchar(9), url /*M! text unique */ /*!80000 text */, id int primary key /*!80000 , key ((id + 1)) */);
        insert into by_key values (1, 'old');
        insert into computed (v, name, id) values (1, 'old', 1);
        insert into hashed values ('old', '', 1)
        """
            .formatted(
                IntStream.range(0, types.size())
                    .mapToObj(i -> "c" + i + " " + types.get(i))
                    .collect(joining(", ")),
                String.join(", ", columns.values())),
        Stream.of("wide", "by_key", "computed", "hashed")
            .map(table -> NAME_CACHE.formatted(table))
            .collect(joining("\n")));
    assertThat(deployment.run("check").status()).isZero();
    deployment.start();
    long flushes = deployment.flushes();

    for (String table : List.of("by_key", "computed", "wide", "hashed")) {
      FreshCache<Integer, JsonNode> cache = deployment.cache(table, Integer.class);
      Reads.awaitRedisHit(cache, 1);
      executeAndAwaitCaughtUp(
          "set sql_mode = 'ALLOW_INVALID_DATES'; update " + table + " set name = 'new'");
      assertThat(Reads.names(cache, 1)).as(table).containsExactly("new");
      assertThat(deployment.flushes()).as(table).isEqualTo(flushes);
    }
  }

  @Test
  void randomKeysOfEachTypeAreReadFromTheBinlogAsReadersSpellThem() {
    Random random = new Random(1);
    Map<String, Supplier<Object>> types = new LinkedHashMap<>();
    types.put("tinyint", () -> random.nextInt(-128, 128));
    types.put("smallint unsigned", () -> random.nextInt(1 << 16));
    types.put("mediumint", () -> random.nextInt(-1 << 23, 1 << 23));
    types.put("bigint", random::nextLong);
    types.put("decimal(30, 11)", () -> BigDecimal.valueOf(random.nextLong(), random.nextInt(12)));
    types.put("decimal(4, 0)", () -> random.nextInt(-9999, 9999));
    types.put("date", () -> time(random, 0).toLocalDate());
    for (int digits = 0; digits <= 6; digits++) {
      int scale = digits;
      types.put("datetime(" + scale + ")", () -> time(random, scale));
    }
    List<String> declared = List.copyOf(types.keySet());
    String names = IntStream.range(0, types.size()).mapToObj(i -> "c" + i).collect(joining(", "));
    deployment
        .create(
            IntStream.range(0, types.size())
                .mapToObj(i -> "c" + i + " " + declared.get(i))
                .collect(joining(", ", "create table t (", ", primary key (" + names + "))")),
            "t: {table: t, max-staleness: 10m}")
        .start();
    @SuppressWarnings("rawtypes")
    FreshCache<List, JsonNode> cache = deployment.cache("t", List.class);
    List<List<Object>> keys =
        Stream.generate(() -> types.values().stream().map(Supplier::get).toList())
            .limit(200)
            .toList();
    assertThat(cache.getAll(keys)).isEmpty();
    keys.forEach(key -> Reads.assertHit(cache, key));
    long flushes = deployment.flushes();

    executeAndAwaitCaughtUp(
        keys.stream()
            .map(key -> key.stream().map(part -> "'" + part + "'").collect(joining(", ", "(", ")")))
            .collect(joining(", ", "insert into t values ", "")));

    assertThat(cache.getAll(keys)).hasSameSizeAs(keys);
    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void compressedEventsAreRead() {
    onOwnServer(
        engine == DatabaseEngine.MYSQL
            ? new String[] {"binlog-transaction-compression=ON", "binlog-checksum=NONE"}
            : new String[] {"log-bin-compress=ON", "log-bin-compress-min-len=10"});
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    assertThat(deployment.run("check").status()).isZero();
    FreshCache<Integer, JsonNode> items = deployment.start().cache("item", Integer.class);
    Reads.awaitRedisHit(items, 1);
    Reads.awaitRedisHit(items, 2);

    executeAndAwaitCaughtUp(
        "flush binary logs; update item set name = repeat('x', 500) where id = 1");
    assertThat(Reads.name(items, 1)).hasSize(500);
    Reads.assertHit(items, 2);

    executeAndAwaitCaughtUp("truncate /* long enough to be compressed */ item");
    assertThat(deployment.lastFlush()).endsWith(".item was altered");
  }

  @Test
  void aRowThatItsSessionLogsInPartFlushesOnlyItsOwnCaches() {
    deployment
        .create(
            DeploymentFixture.ITEMS
                + "create table doc (id int primary key, name json, shelf int); insert into doc"
                + " values (1, json_object('a', 'old', 'b', repeat('x', 99)), 1)",
            DeploymentFixture.ITEM_CACHE
                + "\n"
                + "shelf: {query: 'select concat(name) name from doc where shelf = :shelf', key:"
                + " [shelf], max-staleness: 10m, depends-on: [{table: doc, key: [shelf]}]}")
        .start();
    FreshCache<Integer, JsonNode> shelves = deployment.cache("shelf", Integer.class);
    List<Long> untouched = deployment.generations("item");

    for (String setting :
        engine == DatabaseEngine.MYSQL
            ? List.of("binlog_row_image = MINIMAL", "binlog_row_value_options = PARTIAL_JSON")
            : List.of("binlog_row_image = MINIMAL")) {
      Reads.awaitRedisHit(shelves, 1);
      String value = setting.substring(setting.length() - 3);
      executeAndAwaitCaughtUp(
          "set %s; update doc set name = json_replace(name, '$.a', '%s')"
              .formatted(setting, value));
      assertThat(Reads.names(shelves, 1).get(0)).contains(value);
    }
    assertThat(deployment.generations("item")).isEqualTo(untouched);
  }

  private static LocalDateTime time(Random random, int digits) {
    int unit = (int) Math.pow(10, 9 - digits);
    return LocalDateTime.of(1600, 1, 1, 0, 0)
        .plusSeconds(random.nextLong(8_000L * 365 * 86_400))
        .withNano(random.nextInt(1_000_000_000) / unit * unit);
  }
}
