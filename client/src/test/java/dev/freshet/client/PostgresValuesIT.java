package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.PostgresServer;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A value that is loaded from PostgreSQL depends on the rows alone. */
class PostgresValuesIT {
  private static final PostgresServer POSTGRES = ClientFixture.SANDBOX.postgres();
  private static final AtomicInteger count = new AtomicInteger();

  /** A setting, an expression that it changes, and that expression's JSON by default. */
  private static final String SETTINGS =
      """
      extra_float_digits = 0 | 1234567::real | 1234567.0
      extra_float_digits = -5 | array[0.1::float8 + 0.2] | [0.30000000000000004]
      IntervalStyle = iso_8601 | '1 day 02:00'::interval | "1 day 02:00:00"
      IntervalStyle = sql_standard | '-1 2:00'::interval | "-1 days +02:00:00"
      DateStyle = 'ISO, DMY' | ('01/02/' || 2024)::date | "2024-01-02"
      TimeZone = 'Asia/Tokyo' | at::date | "2024-02-29"
      TimeZone = 'Asia/Tokyo' | tstzrange(at, null) | "[\\"2024-02-29 23:00:00+00\\",)"
      TimeZone = 'Asia/Tokyo' | to_jsonb(at) | "2024-02-29T23:00:00+00:00"
      timezone_abbreviations = 'India' | ('2024-01-01 12:00 ' || 'IST')::timestamptz | "2024-01-01T10:00:00Z"
      bytea_output = escape | row('a'::bytea) | "(\\"\\\\\\\\x61\\")"
      xmlbinary = hex | xmlelement(name a, 'a'::bytea) | "<a>YQ==</a>"
      array_nulls = off | ('{' || 'NULL}')::text[] | [null]
      transform_null_equals = on | id = null | null
      quote_all_identifiers = on | 't'::regclass | "t"
      """;

  private static final String FORMS =
      """
      '12:00:00.5-05:30:15'::timetz | "12:00:00.5-05:30:15"
      '24:00'::time | "23:59:59.999999999"
      '0044-03-15 BC'::date | "-0043-03-15"
      '0044-03-15 12:00+00 BC'::timestamptz | "-0043-03-15T12:00:00Z"
      '1500-03-01 12:00'::timestamp | "1500-03-01T12:00:00"
      '12345-01-01'::date | "+12345-01-01"
      array['0044-03-15 BC'::date, 'infinity'] | ["-0043-03-15","+999999999-12-31"]
      4294967295::oid | 4294967295
      array[4294967295::oid] | [4294967295]
      '-0'::float8 | -0.0
      array['NaN'::numeric, 1e-20] | ["NaN",0.00000000000000000001]
      array['NaN'::float4, 0.1] | ["NaN",0.1]
      B'1' | "1"
      array[B'1', B'0'] | ["1","0"]
      array['\\x00ff'::bytea, null] | ["AP8=",null]
      array[['\\x00ff'::bytea], [null::bytea]] | [["AP8="],[null]]
      array['{"a": "b,\\""}'::jsonb] | [{"a": "b,\\""}]
      array['NULL', '', ' a ', e'\\\\"'] | ["NULL",""," a ","\\\\\\""]
      array[['NULL', null], ['', 'a b']] | [["NULL",null],["","a b"]]
      array[['(1,1),(0,0)'::box, '(2,2),(0,0)']] | [["(1.0,1.0),(0.0,0.0)","(2.0,2.0),(0.0,0.0)"]]
      '[0:1]={1,2}'::int[] | [1,2]
      array[true, null] | [true,null]
      array[1234.5::money] | ["$1,234.50"]
      (-1234.5)::money | "-$1,234.50"
      '1 2'::int2vector | "1 2"
      """;

  private final String name = "values" + count.incrementAndGet();
  private final Database database = POSTGRES.createDatabase(name);

  PostgresValuesIT() {
    database.execute(
        "create table t (id int primary key, at timestamptz, r real);"
            + " insert into t values (1, '2024-02-29 23:00+00', 1234567)");
  }

  @Test
  void theDatabasesSettingsDoNotRoundARow() throws SQLException {
    database.execute("alter database " + name + " set extra_float_digits = 0");

    try (OneConnection pool = new OneConnection(database.connect())) {
      assertThat(pool.load(cache -> cache.table("t"), 1))
          .isEqualTo("{\"id\":1,\"at\":\"2024-02-29T23:00:00Z\",\"r\":1234567.0}");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "preferQueryMode=simple",
        "prepareThreshold=-1&defaultRowFetchSize=1",
        "autosave=always&cleanupSavepoints=true"
      })
  void noSettingChangesAValue_andTheSessionKeepsItsOwn(String options) throws SQLException {
    for (String[] line : lines(SETTINGS)) {
      try (OneConnection pool = new OneConnection(database.withDriverOptions(options).connect())) {
        pool.execute("set " + line[0]);
        String show = "show " + line[0].split(" ", -1)[0];
        String before = pool.value(show);

        assertThat(select(pool, line[1])).as(line[0]).isEqualTo("[{\"v\":" + line[2] + "}]");
        assertThat(pool.value(show)).isEqualTo(before);
        assertThat(pool.connection().getAutoCommit()).isTrue();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "prepareThreshold=-1"})
  void unusualValuesKeepTheirMeaning(String options) throws SQLException {
    try (OneConnection pool = new OneConnection(database.withDriverOptions(options).connect())) {
      assertThat(lines(FORMS))
          .allSatisfy(
              line -> assertThat(select(pool, line[0])).isEqualTo("[{\"v\":" + line[1] + "}]"));
    }
  }

  @Test
  void theEndOfADayKeepsItsOffset() throws SQLException {
    try (OneConnection pool = new OneConnection(database.connect())) {
      assertThat(select(pool, "'24:00+02'::timetz")).contains("23:59:59.999999999+02:00");
    }
  }

  @Test
  void aFailedLoadLeavesNoTransactionBehind() throws SQLException {
    try (OneConnection pool = new OneConnection(database.connect())) {
      pool.execute("set TimeZone = 'Asia/Tokyo'");
      pool.connection().setAutoCommit(false);

      assertThatThrownBy(() -> select(pool, "1 / (id - 1)"))
          .isInstanceOf(LoadFailedException.class);

      assertThat(pool.connection().getAutoCommit()).isFalse();
      assertThat(pool.value("show TimeZone")).isEqualTo("Asia/Tokyo");
    }
  }

  @Test
  void aPreparedStatementSurvivesANewColumn() throws SQLException {
    try (OneConnection pool =
        new OneConnection(database.withDriverOptions("prepareThreshold=1").connect())) {
      pool.load(cache -> cache.table("t"), 1);
      pool.load(cache -> cache.table("t"), 1);
      database.execute("alter table t add added int default 7");

      assertThat(pool.load(cache -> cache.table("t"), 1)).contains("\"added\":7");
    }
  }

  @Test
  void aLoadTakesTwoRoundTrips_alsoInAnotherTimeZone() throws SQLException {
    String counted = "socketFactory=" + RoundTripCounter.class.getName();
    try (OneConnection pool = new OneConnection(database.withDriverOptions(counted).connect())) {
      pool.execute("set TimeZone = 'Asia/Tokyo'");
      for (int warmUp = 0; warmUp < 8; warmUp++) {
        select(pool, "at");
      }
      RoundTripCounter.COUNT.set(0);

      select(pool, "at");

      assertThat(RoundTripCounter.COUNT).hasValue(2);
    }
  }

  private static String select(OneConnection pool, String expression) {
    return pool.load(
        cache ->
            cache
                .query("select " + expression + " v from t where id = :id -- a comment")
                .key("id")
                .dependsOn("t", "id"),
        1);
  }

  private static List<String[]> lines(String table) {
    return table.lines().map(line -> line.split(" \\| ", -1)).toList();
  }
}
