package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.freshet.client.Codec;
import dev.freshet.sandbox.DatabaseEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** What {@code check} finds on MySQL and MariaDB, and the connections that the client refuses. */
@ParameterizedClass
@EnumSource(names = {"MYSQL", "MARIADB"})
class MySqlReadingIT {

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();
  @Parameter DatabaseEngine engine;

  @BeforeEach
  void chooseTheDatabase() {
    deployment.on(engine);
  }

  @Test
  void aReplicaAndDirtyReadsAreRefused() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    HikariDataSource dirty = deployment.closeAfterTest(new HikariDataSource());
    dirty.setDataSource(deployment.database().dataSource());
    dirty.setMaximumPoolSize(1);
    dirty.setTransactionIsolation("TRANSACTION_READ_UNCOMMITTED");
    assertThatThrownBy(
            () ->
                deployment
                    .client()
                    .cache("item", Integer.class, Codec.string())
                    .loadFrom(dirty)
                    .get(1))
        .hasMessageContaining("READ UNCOMMITTED");

    deployment.sql("set global read_only = on");
    try {
      assertThatThrownBy(() -> deployment.cache("item", Integer.class).get(2))
          .hasMessageContaining("a replica");
      assertThat(deployment.run("check").out()).contains("is read-only");
    } finally {
      deployment.sql("set global read_only = off");
    }
  }

  @Test
  void checkNamesEachCause() {
    deployment.create(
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
        "reads " + deployment.name + ".u, which depends-on lacks");
    causes.put(
        query.formatted("select (select count(*) from `u` x) from t where id = :id"),
        "reads " + deployment.name + ".u,");
    causes.put(
        query.formatted("select * from t where id = :id and at < now(3)"), "reads the clock");
    causes.put(query.formatted("select hidden(u) from t where id = :id"), "calls hidden()");
    causes.put(query.formatted("select nope from t where id = :id"), "The query is refused");
    causes.put(query.formatted("delete from t where id = :id"), "write a SELECT");
    causes.put(
        "{key: [id], depends-on: [{table: u, via: 'select id from t where u = :id'}]}",
        "reads " + deployment.name + ".t, which");

    causes.forEach(
        (cache, cause) ->
            assertThat(deployment.declare("c: " + cache).run("check").out())
                .as(cache)
                .contains(cause));
    assertThat(
            deployment
                .declare(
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
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE);
    String own =
        deployment.database().url().substring(0, deployment.database().url().indexOf("//"));
    Files.writeString(
        deployment.settingsFile(),
        Files.readString(deployment.settingsFile())
            .replace(own, engine == DatabaseEngine.MYSQL ? "jdbc:mariadb:" : "jdbc:mysql:"));

    assertThat(deployment.run("check").out()).contains("must begin with " + own);
  }
}
