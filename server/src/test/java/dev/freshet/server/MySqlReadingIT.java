package dev.freshet.server;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.sandbox.DatabaseEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code check} finds on MySQL and MariaDB, and what the client loads from them. */
@ParameterizedClass
@EnumSource(names = {"MYSQL", "MARIADB"})
class MySqlReadingIT {
  private static final String FORMS =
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

  @RegisterExtension final DeploymentFixture site = new DeploymentFixture();
  @Parameter DatabaseEngine engine;

  @BeforeEach
  void chooseTheDatabase() {
    site.on(engine);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "useServerPrepStmts=false",
        "useServerPrepStmts=true&tinyInt1isBit=false&yearIsDateType=false"
      })
  void eachTypeHasItsDocumentedForm_andTheConnectionKeepsItsZone(String options)
      throws SQLException {
    List<String[]> forms = FORMS.lines().map(line -> line.split(" \\| ", -1)).toList();
    site.create(
        "set sql_mode = '', time_zone = '+05:30';"
            + IntStream.range(0, forms.size())
                .mapToObj(i -> "c" + i + " " + forms.get(i)[0])
                .collect(joining(", ", "create table t (id int primary key, ", ");"))
            + forms.stream()
                .map(form -> form[1])
                .collect(joining(", ", "insert into t values (1, ", ")")),
        "t: {table: t}");
    HikariDataSource pool = site.closing(new HikariDataSource());
    pool.setDataSource(site.database().with(options).dataSource());
    pool.setMaximumPoolSize(1);
    pool.setConnectionInitSql("set time_zone = '-03:00'");

    assertThat(
            site.client()
                .cache("t", Integer.class, Codec.string())
                .loadFrom(pool)
                .get(1)
                .orElseThrow())
        .isEqualTo(
            IntStream.range(0, forms.size())
                .mapToObj(i -> "\"c" + i + "\":" + forms.get(i)[2])
                .collect(joining(",", "{\"id\":1,", "}")));
    try (Connection connection = pool.getConnection();
        ResultSet zone = connection.createStatement().executeQuery("select @@time_zone")) {
      assertThat(zone.next() ? zone.getString(1) : "").isEqualTo("-03:00");
    }
  }

  @Test
  void aReplicaAndDirtyReadsAreRefused() {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    HikariDataSource dirty = site.closing(new HikariDataSource());
    dirty.setDataSource(site.database().dataSource());
    dirty.setMaximumPoolSize(1);
    dirty.setTransactionIsolation("TRANSACTION_READ_UNCOMMITTED");
    assertThatThrownBy(
            () -> site.client().cache("item", Integer.class, Codec.string()).loadFrom(dirty).get(1))
        .hasMessageContaining("READ UNCOMMITTED");

    site.sql("set global read_only = on");
    try {
      assertThatThrownBy(() -> site.cache("item", Integer.class).get(2))
          .hasMessageContaining("a replica");
      assertThat(site.run("check").out()).contains("is read-only");
    } finally {
      site.sql("set global read_only = off");
    }
  }

  @Test
  void checkNamesEachCause() {
    site.create(
        """
        create table t (id int primary key, u int, f float, s varchar(9) collate utf8mb4_bin, v int as (id + 1), at datetime);
        create table u (id int primary key);
        create table old (id int primary key) engine = MyISAM;
        create view w as select t.id from t join u on u.id = t.u;
        create function hidden(n int) returns int deterministic return n
        """,
        "");
    String query = "{query: '%s', key: [id], depends-on: [{table: t, key: [id]}]}";
    Map<String, String> causes = new LinkedHashMap<>();
    causes.put("{table: T}", "Did you mean 't'");
    causes.put("{table: old}", "ENGINE = InnoDB");
    causes.put("{table: w}", "is a view");
    causes.put("{table: t, key: [f]}", "has the type float");
    causes.put("{table: t, key: [v]}", "is virtual");
    causes.put("{table: t, key: [u]}", "is not unique");
    causes.put("{table: t, key: [s], fold: lower}", "cannot be folded");
    causes.put(
        query.formatted("select * from w where id = :id"),
        "reads " + site.name + ".u, which depends-on lacks");
    causes.put(
        query.formatted("select (select count(*) from `u` x) from t where id = :id"),
        "reads " + site.name + ".u,");
    causes.put(
        query.formatted("select * from t where id = :id and at < now(3)"), "reads the clock");
    causes.put(query.formatted("select hidden(u) from t where id = :id"), "calls hidden()");
    causes.put(query.formatted("select nope from t where id = :id"), "The query is refused");
    causes.put(query.formatted("delete from t where id = :id"), "write a SELECT");
    causes.put(
        "{key: [id], depends-on: [{table: u, via: 'select id from t where u = :id'}]}",
        "reads " + site.name + ".t, which");

    causes.forEach(
        (cache, cause) ->
            assertThat(site.declare("c: " + cache).run("check").out()).as(cache).contains(cause));
    assertThat(
            site.declare(
                    "c: "
                        + query.formatted(
                            "select `at`, u, ''from u'' as `old:x` from t where ID = :id"))
                .run("check")
                .out())
        .contains("Problems: 0")
        .doesNotContain("warning", "problem");
  }

  @Test
  void aUrlOfTheOtherKindIsNamed() throws IOException {
    site.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    String own = site.database().url().substring(0, site.database().url().indexOf("//"));
    Files.writeString(
        site.file(),
        Files.readString(site.file())
            .replace(own, engine == DatabaseEngine.MYSQL ? "jdbc:mariadb:" : "jdbc:mysql:"));

    assertThat(site.run("check").out()).contains("must begin with " + own);
  }
}
