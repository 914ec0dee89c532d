package dev.freshet.client;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.DatabaseEngine;
import dev.freshet.sandbox.MySqlServer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TimeZone;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A value that is loaded from MySQL or MariaDB depends on the rows alone, with either driver. */
@ParameterizedClass
@CsvSource({"MYSQL, MYSQL", "MARIADB, MARIADB", "MYSQL, MARIADB", "MARIADB, MYSQL"})
class MySqlValuesIT {
  private static final Map<DatabaseEngine, MySqlServer> SERVERS =
      new EnumMap<>(DatabaseEngine.class);
  private static final AtomicInteger count = new AtomicInteger();

  /** A column's type, a value, and its JSON. */
  private static final String FORMS =
      """
      bit(64) | 18446744073709551615 | 18446744073709551615
      bit(64) | 9223372036854775808 | 9223372036854775808
      bit(64) | null | null
      bit(8) | 255 | 255
      bit(8) | 49 | 49
      bit(32) | 4294967295 | 4294967295
      bit(1) | 1 | 1
      tinyint(1) | -2 | -2
      tinyint(1) unsigned | 200 | 200
      mediumint unsigned | 16777215 | 16777215
      int unsigned | 4294967295 | 4294967295
      bigint unsigned | 18446744073709551615 | 18446744073709551615
      decimal(6, 2) zerofill | 1.5 | 1.50
      decimal(30, 20) | 1e-20 | 0.00000000000000000001
      double | 0.30000000000000004 | 0.30000000000000004
      year | 0 | 0
      year | 1901 | 1901
      char(3) | 'a' | "a"
      char(3) | null | null
      char(3) character set latin1 | 'é' | "é"
      char(3) collate utf8mb4_bin | '😀' | "\\uD83D\\uDE00"
      text collate utf8mb4_bin | 'a ' | "a "
      text character set utf16 | '日' | "日"
      enum('a', 'b') | 'b' | "b"
      binary(2) | x'ff' | "/wA="
      point | point(0, 0) | "AAAAAAEBAAAAAAAAAAAAAAAAAAAAAAAAAA=="
      date | '0000-00-00' | "0000-00-00"
      date | '2024-00-00' | "2024-00-00"
      date | '2023-02-31' | "2023-02-31"
      date | '1582-10-10' | "1582-10-10"
      date | '0001-01-01' | "0001-01-01"
      time | '00:00:00' | "00:00:00"
      time | '838:59:59' | "838:59:59"
      time(6) | '-00:00:01.000001' | "-00:00:01.000001"
      time | '-25:00:00' | "-25:00:00"
      datetime | '0000-00-00' | "0000-00-00 00:00:00"
      datetime(3) | '0000-00-00' | "0000-00-00 00:00:00"
      datetime | '2024-00-10 01:02:03' | "2024-00-10 01:02:03"
      datetime | '2023-02-31 01:02:03' | "2023-02-31 01:02:03"
      datetime | '2024-03-31 02:30:00' | "2024-03-31T02:30:00"
      datetime(6) | '1582-10-10 01:02:03.000001' | "1582-10-10T01:02:03.000001"
      datetime | '0001-01-01' | "0001-01-01T00:00:00"
      timestamp null | '0000-00-00' | "0000-00-00 00:00:00"
      timestamp(3) null | '2024-03-31 02:30:00.05' | "2024-03-31T02:30:00.05Z"
      """;

  /** The same, for the columns of one row that is written in the zone +05:30. */
  private static final String ROW_FORMS =
      """
      tinyint(1) | 2 | 2
      bit(1) | 1 | 1
      bit(12) | 258 | 258
      bigint unsigned | 18446744073709551615 | 18446744073709551615
      int(5) zerofill | 7 | 7
      decimal(4, 2) | 1.5 | 1.50
      double | 1e100 | 1.0E100
      float | 0.1 | 0.1
      year | 2024 | 2024
      char(3) | 'é' | "é"
      set('a', 'b') | 'b,a' | "a,b"
      blob | x'00ff' | "AP8="
      date | '1500-03-01' | "1500-03-01"
      time(3) | '-100:00:00.5' | "-100:00:00.5"
      datetime(6) | '2024-03-31 02:30:00' | "2024-03-31T02:30:00"
      datetime | '0000-00-00' | "0000-00-00 00:00:00"
      timestamp(3) null | '2024-02-29 12:00:00.5' | "2024-02-29T06:30:00.5Z"
      json | '[1]' | [1]
      int | null | null
      datetime | null | null
      blob | null | null
      """;

  private static final List<String> OPTIONS =
      List.of(
          "useServerPrepStmts=false",
          "useServerPrepStmts=true",
          "tinyInt1isBit=false&yearIsDateType=false&zeroDateTimeBehavior=ROUND&padCharsWithSpace=true",
          "useServerPrepStmts=true&transformedBitIsBoolean=true&zeroDateTimeBehavior=CONVERT_TO_NULL",
          "connectionTimeZone=Asia/Tokyo&preserveInstants=true&forceConnectionTimeZoneToSession=false");

  /** A setting, an expression that it changes, and that expression's JSON by default. */
  private static final String SETTINGS =
      """
      sql_select_limit = 0 | id | 1
      group_concat_max_len = 4 | (select group_concat(name, 'bcdef') from t) | "abcdef"
      sql_mode = 'PAD_CHAR_TO_FULL_LENGTH' | concat(name, '.') | "a."
      sql_mode = 'PIPES_AS_CONCAT' | id || 0 | 1
      character_set_results = latin1 | word | "日本"
      character_set_results = null | convert('é' using latin1) | "é"
      character_set_client = latin1 | char_length('é') | 1
      collation_connection = utf8mb4_bin | 'a' = 'A' | 1
      div_precision_increment = 0 | id / 3 | 0.3333
      lc_time_names = 'de_DE' | monthname('2024-03-01') | "March"
      default_week_format = 1 | week('2024-01-01') | 0
      time_zone = '+09:00' | from_unixtime(0) | "1970-01-01T00:00:00"
      """;

  @Parameter(0)
  DatabaseEngine server;

  @Parameter(1)
  DatabaseEngine driver;

  private Database database;

  @BeforeEach
  void createADatabase() {
    assumeTrue(server.isAvailable(), server.product() + " cannot be installed here");
    Database own =
        SERVERS
            .computeIfAbsent(server, engine -> ClientFixture.SANDBOX.mySql(engine))
            .createDatabase("values" + count.incrementAndGet());
    String scheme = driver == DatabaseEngine.MYSQL ? "jdbc:mysql:" : "jdbc:mariadb:";
    database = new Database(driver, own.url().replaceFirst("jdbc:\\w+:", scheme), own.user());
    database.execute(
        "create table t (id int primary key, name char(3), word varchar(9) unique);"
            + " insert into t values (1, 'a', '日本')");
  }

  @AfterAll
  static void stopTheServers() {
    SERVERS.values().forEach(MySqlServer::crash);
    SERVERS.clear();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "useServerPrepStmts=false",
        "useServerPrepStmts=true&tinyInt1isBit=false&yearIsDateType=false"
      })
  void eachTypeHasItsDocumentedForm_andTheConnectionKeepsItsZone(String options)
      throws SQLException {
    assumeTrue(
        server == DatabaseEngine.MYSQL || driver == server,
        "MariaDB identifies a json column only to its own driver");
    List<String[]> forms = lines(ROW_FORMS);
    database.execute(
        "set sql_mode = '', time_zone = '+05:30';"
            + IntStream.range(0, forms.size())
                .mapToObj(i -> "c" + i + " " + forms.get(i)[0])
                .collect(joining(", ", "create table forms (id int primary key, ", ");"))
            + forms.stream()
                .map(form -> form[1])
                .collect(joining(", ", "insert into forms values (1, ", ")")));

    try (OneConnection pool = new OneConnection(database.withDriverOptions(options).connect())) {
      pool.execute("set time_zone = '-03:00'");

      assertThat(pool.load(cache -> cache.table("forms"), 1))
          .isEqualTo(
              IntStream.range(0, forms.size())
                  .mapToObj(i -> "\"c" + i + "\":" + forms.get(i)[2])
                  .collect(joining(",", "{\"id\":1,", "}")));
      assertThat(pool.value("select @@time_zone")).isEqualTo("-03:00");
    }
  }

  /** The JVM's zone skips the half hour that two of the values fall in. */
  @Test
  void noOptionOfADriverChangesAValue() throws SQLException {
    List<String[]> forms = lines(FORMS);
    StringBuilder script =
        new StringBuilder("set sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'");
    for (int i = 0; i < forms.size(); i++) {
      script.append(
          "; create table f%1$d (id int primary key, v %2$s) engine = MyISAM; insert into f%1$d values (1, %3$s)"
              .formatted(i, forms.get(i)[0], forms.get(i)[1]));
    }
    database.execute(script.toString());
    List<String> wrong = new ArrayList<>();
    TimeZone usual = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone("Europe/Berlin"));
    try {
      for (String options : OPTIONS) {
        try (OneConnection pool =
            new OneConnection(database.withDriverOptions(options).connect())) {
          for (int i = 0; i < forms.size(); i++) {
            String table = "f" + i;
            String json = outcome(() -> pool.load(cache -> cache.table(table).key("id"), 1));
            if (!json.equals("{\"id\":1,\"v\":" + forms.get(i)[2] + "}")) {
              wrong.add(OPTIONS.indexOf(options) + " " + List.of(forms.get(i)) + " gave " + json);
            }
          }
        }
      }
    } finally {
      TimeZone.setDefault(usual);
    }
    assertThat(String.join("\n", wrong)).isEmpty();
  }

  @Test
  void noSettingChangesAValue_andTheSessionKeepsItsOwn() throws SQLException {
    List<String> wrong = new ArrayList<>();
    for (String[] line : lines(SETTINGS)) {
      // MariaDB's driver closes a connection that is given another character set.
      if (driver == DatabaseEngine.MARIADB && line[0].startsWith("character_set")) {
        continue;
      }
      try (OneConnection pool = new OneConnection(database.connect())) {
        pool.execute("set " + line[0]);
        String show = "select @@" + line[0].split(" ", -1)[0] + " limit 1";
        String before = pool.value(show);

        String json = outcome(() -> select(pool, line[1]));
        if (!json.equals("[{\"v\":" + line[2] + "}]")) {
          wrong.add(line[0] + " gave " + json);
        }
        assertThat(pool.value(show)).isEqualTo(before);
      }
    }
    assertThat(wrong).isEmpty();
  }

  @Test
  void aFloatKeepsAllItsDigits() throws SQLException {
    database.execute("alter table t add f float; update t set f = 1234567");

    try (OneConnection pool = new OneConnection(database.connect())) {
      assertThat(pool.load(cache -> cache.table("t"), 1)).endsWith("\"f\":1234567.0}");
      assertThat(select(pool, "f")).isEqualTo("[{\"v\":1234567.0}]");
    }
  }

  @Test
  void theServersDefaultLimitsCutNoResultShort() throws SQLException {
    database.execute("create view w as select length(group_concat(repeat('x', 2000000))) n from t");

    try (OneConnection pool = new OneConnection(database.connect())) {
      assertThat(select(pool, "/*+ NO_ICP(t) */ (select n from w)")).isEqualTo("[{\"v\":2000000}]");
      assertThat(query(pool, "with c as (select n from w) select n v from c where :id", 1))
          .isEqualTo("[{\"v\":2000000}]");
      if (server == DatabaseEngine.MARIADB) {
        String count =
            "with recursive c (n) as (select 1 union all select n + 1 from c where n < 2000)"
                + " select max(n) v from c where :id";
        assertThat(query(pool, count, 1)).isEqualTo("[{\"v\":2000}]");
      }
    }
  }

  @Test
  void aDriversLimitOnRowsAndItsEncodingHideNoRow() throws SQLException {
    database.execute("insert into t values (2, 'b', '??'), (3, 'c', 'é')");

    try (OneConnection pool =
        new OneConnection(
            database.withDriverOptions("maxRows=1&characterEncoding=ISO-8859-1").connect())) {
      assertThat(query(pool, "select id from t where id > :id order by id", 1))
          .isEqualTo("[{\"id\":2},{\"id\":3}]");
      assertThat(pool.load(cache -> cache.table("t").key("word"), "日本")).contains("\"id\":1");
      assertThat(query(pool, "select id from t where word = :id", "é")).isEqualTo("[{\"id\":3}]");
    }
  }

  @Test
  void aSessionWithTheDefaultsIsNotChanged() throws SQLException {
    try (OneConnection pool = new OneConnection(database.connect())) {
      pool.execute("set time_zone = '+00:00'");
      select(pool, "id");
      long before = questions(pool);

      select(pool, "id");

      // The state, the query, and the second count itself. Connector/J also confirms auto-commit.
      assertThat(questions(pool) - before).isEqualTo(driver == DatabaseEngine.MYSQL ? 4 : 3);
    }
  }

  private static long questions(OneConnection pool) throws SQLException {
    try (Statement statement = pool.connection().createStatement();
        ResultSet row = statement.executeQuery("show session status like 'Questions'")) {
      row.next();
      return row.getLong(2);
    }
  }

  private static String select(OneConnection pool, String expression) {
    return query(pool, "select " + expression + " v from t where id = :id", 1);
  }

  private static String query(OneConnection pool, String sql, Object key) {
    return pool.load(cache -> cache.query(sql).key("id").dependsOn("t", "id"), key);
  }

  private static String outcome(Supplier<String> load) {
    try {
      return load.get();
    } catch (LoadFailedException e) {
      return String.valueOf(e.getCause());
    }
  }

  private static List<String[]> lines(String table) {
    return table.lines().map(line -> line.split(" \\| ", -1)).toList();
  }
}
