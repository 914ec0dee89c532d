package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** No setting of the server, the database or the role hides a change or leads to other keys. */
class PostgresSettingsIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  /** A type, a value of it, and another that is as close as can be. */
  private static final List<List<String>> NEIGHBOURS =
      List.of(
          List.of("real", "1234567", "1234568"),
          List.of("float8", "0.1", "0.10000000000000002"),
          List.of("float8", "'0'", "'-0'"),
          List.of("pair", "(1, 1234567)", "(1, 1234568)"),
          List.of("real[]", "'{1234567}'", "'{1234568}'"),
          List.of("point", "'(0.1,0)'", "'(0.10000000000000002,0)'"),
          List.of("numeric", "1.0", "1.00"),
          List.of("interval", "'1 day'", "'24 hours'"),
          List.of("timetz", "'12:00+00'", "'13:00+01'"),
          List.of("timestamptz", "'1800-01-01 00:00:00.000001Z'", "'1800-01-01 00:00:00.000002Z'"),
          List.of("date", "'0001-01-01 BC'", "'0001-01-01'"),
          List.of("money", "1.01", "1.02"),
          List.of("bytea", "'\\x00'", "'\\x0000'"),
          List.of("json", "'{}'", "'{ }'"),
          List.of("coarse.amount", "1", "2"),
          List.of("exact.amount", "1.00000001", "1.00000002"),
          List.of("exact.size", "1.00000001", "1.00000002"));

  @Test
  void columnsIgnoresNoChange() {
    List<String> caches = new ArrayList<>();
    StringBuilder schema =
        new StringBuilder(
            """
            create type pair as (n int, r real);
            create schema coarse; create schema exact;
            create domain coarse.amount as real; create domain exact.amount as numeric;
            create domain exact.size as numeric; create domain public.size as real;
            """);
    for (int i = 0; i < NEIGHBOURS.size(); i++) {
      schema.append(
          ("create table t%d (id int primary key, v %s, other int); alter table t%1$d replica"
                  + " identity full; insert into t%1$d values (1, %s);")
              .formatted(i, NEIGHBOURS.get(i).get(0), NEIGHBOURS.get(i).get(1)));
      caches.add("c%d: {key: [id], depends-on: [{table: t%1$d, columns: [v]}]}".formatted(i));
    }
    deployment.create(schema.toString(), String.join("\n", caches));
    setOnDatabase("extra_float_digits = 0", "DateStyle = German", "IntervalStyle = iso_8601");
    deployment.start();
    List<List<Long>> before = generations();

    deployment.sql("update t0 set other = 1");
    deployment.awaitCaughtUp();
    assertThat(generations()).isEqualTo(before);
    for (int i = 0; i < NEIGHBOURS.size(); i++) {
      deployment.sql("update t" + i + " set v = " + NEIGHBOURS.get(i).get(2));
    }
    deployment.awaitCaughtUp();

    List<List<Long>> after = generations();
    assertThat(NEIGHBOURS)
        .filteredOn(
            each ->
                after.get(NEIGHBOURS.indexOf(each)).equals(before.get(NEIGHBOURS.indexOf(each))))
        .isEmpty();
  }

  @Test
  void aViaFindsTheSameKeysUnderAnySettings() {
    deployment.create(
        """
        create table item (id text primary key, name text);
        create table reading (id int primary key, r real, span interval, at timestamptz);
        insert into reading values (1, 1234567, '1 day', '2020-01-31 23:30Z');
        insert into item values ('1.234567e+06 1 day 2020-01-31 2020-02-01', 'old');
        create table note (id int primary key, name text);
        insert into note values (1, 'old');
        """,
        """
        c:
          query: select note.name from public.note, public.item where item.id = :id
          key: [id]
          max-staleness: 10m
          depends-on:
            - {table: item, key: [id]}
            - {table: reading}
            - table: note
              via: select concat_ws(' ', r, span, at::date, '02/01/2020'::date) as id from reading where id = :id
        """);
    setOnDatabase(
        "extra_float_digits = 0",
        "IntervalStyle = iso_8601",
        "DateStyle = 'SQL, DMY'",
        "TimeZone = 'Asia/Tokyo'");
    deployment.start();

    assertInvalidatedByKey("1.234567e+06 1 day 2020-01-31 2020-02-01", "public.note");
  }

  @Test
  void freshetsOwnRoleMayHaveAnyPathAndTransactionDefaults() {
    deployment.create(
        """
        create table note (id int primary key, name text);
        create table link (id int primary key, code text);
        create schema other;
        create table other.link (like link);
        insert into note values (1, 'old');
        insert into link values (1, 'one');
        """,
        """
        c:
          query: select name from public.note join public.link using (id) where code = :code
          key: [code]
          max-staleness: 10m
          depends-on:
            - {table: link}
            - {table: note, via: 'select code from link where id = :id'}
        """);
    deployment.sql("create role " + deployment.name + " login superuser");
    Stream.of(
            "search_path = other",
            "default_transaction_read_only = on",
            "default_transaction_isolation = serializable",
            "default_transaction_deferrable = on",
            "quote_all_identifiers = on",
            "statement_timeout = '1s'",
            "idle_in_transaction_session_timeout = '100ms'")
        .forEach(setting -> deployment.sql("alter role " + deployment.name + " set " + setting));
    deployment.withDatabaseUser(deployment.name);
    assertThat(deployment.run("check").out()).contains("Problems: 0");
    deployment.start();

    assertInvalidatedByKey("one", "note");
  }

  private void assertInvalidatedByKey(String key, String table) {
    FreshCache<String, JsonNode> cache = deployment.cache("c", String.class);
    Reads.awaitRedisHit(cache, key);
    List<Long> generations = deployment.generations("c");

    deployment.sql("update " + table + " set name = 'new'");
    deployment.awaitCaughtUp();

    assertThat(Reads.names(cache, key)).containsExactly("new");
    assertThat(deployment.generations("c")).isEqualTo(generations);
  }

  private List<List<Long>> generations() {
    return NEIGHBOURS.stream()
        .map(each -> deployment.generations("c" + NEIGHBOURS.indexOf(each)))
        .toList();
  }

  private void setOnDatabase(String... settings) {
    for (String setting : settings) {
      deployment.sql("alter database " + deployment.name + " set " + setting);
    }
  }
}
