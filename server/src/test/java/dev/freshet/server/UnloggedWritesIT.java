package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What changes without a row event under a declared table's name is refused. Citus and TimescaleDB
 * are not installed: the tests make the catalog tables that those extensions have.
 */
class UnloggedWritesIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private static final String CITUS =
      """
      set allow_system_table_mods = on;
      create table pg_catalog.pg_dist_partition (logicalrelid regclass, partmethod "char");
      """;

  private static final String TIMESCALE =
      """
      create schema _timescaledb_catalog;
      create table _timescaledb_catalog.hypertable (schema_name name, table_name name, compression_state int2);
      insert into _timescaledb_catalog.hypertable values ('public', 'item', 0), ('public', 'note', 0);
      """;

  @ParameterizedTest(name = "{1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          Citus|insert into pg_dist_partition values ('item', 'h')
          Citus|insert into pg_dist_partition values ('item', 'n')
          TimescaleDB|update _timescaledb_catalog.hypertable set compression_state = 1 where table_name = 'item'
          """)
  void aTableThatAnExtensionTakesOverIsUnlistedAndRefused(String extension, String takeOver) {
    deployment
        .create(
            DeploymentFixture.ITEMS + "create table note (id int primary key);" + CITUS + TIMESCALE,
            DeploymentFixture.ITEM_CACHE + "\nnote: {table: note}")
        .start();

    deployment.sql(takeOver);
    deployment.awaitCaughtUp("note");

    assertThat(deployment.anyMarkLists("item")).isFalse();
    assertThat(deployment.run("check").out()).contains("cache item:", extension, "Problems: 1");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          access method columns|create access method columns type table handler heap_tableam_handler; create table t (id int) using columns; alter table t replica identity full
          far is a foreign table|create foreign data wrapper w; create server s foreign data wrapper w; create table t (id int) partition by list (id); create foreign table far partition of t default server s
          """)
  void aTableThatIsNotStoredInTheHeapIsRefused(String cause, String schema) {
    deployment.create(schema, "c: {key: [id], depends-on: [{table: t}]}");

    assertThat(deployment.run("check").out()).contains(cause, "Problems: 1");
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          uses lo_get|select id, lo_get(id::oid) from item
          reads public.counter|select id, last_value from item, counter
          """)
  void aQueryOfWhatNoLogShowsIsRefused(String cause, String view) {
    deployment.create(
        DeploymentFixture.ITEMS + "create sequence counter; create view v as " + view,
        "c: {query: 'select * from v where id = :id', key: [id], depends-on: [{table: item}]}");

    assertThat(deployment.run("check").out()).contains(cause, "Problems: 1");
  }
}
