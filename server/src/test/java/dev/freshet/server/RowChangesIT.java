package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.client.Source;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which entries each kind of change reaches, and which it leaves alone. */
class RowChangesIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private static final String SONGS =
      """
      create table song (id int primary key, album int, name text, lyrics text);
      insert into song values (1, 10, 'one'), (2, 20, 'two'), (3, 30, 'three');
      create table genre (id int primary key);
      """;

  private static String album(String dependencies) {
    return "album: {query: 'select name from song where album = :album order by id', key: [album],"
        + " max-staleness: 10m, depends-on: ["
        + dependencies
        + "]}";
  }

  @Test
  void aMovedRowReachesItsOldAndNewKeysAndNoOther() {
    deployment
        .create(
            SONGS + "alter table song replica identity full", album("{table: song, key: [album]}"))
        .start();
    FreshCache<Integer, JsonNode> albums =
        warm(deployment.cache("album", Integer.class), 10, 20, 30, 0);

    deployment.sql(
        "update song set album = 20 where id = 1; insert into song values (4, null, 'single')");
    deployment.awaitCaughtUp();

    assertThat(Reads.names(albums, 10)).isEmpty();
    assertThat(Reads.names(albums, 20)).containsExactly("one", "two");
    Reads.assertHit(albums, 30);
    Reads.assertHit(albums, 0);
  }

  @Test
  void aChangedPrimaryKeyReachesBothKeys() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    FreshCache<Integer, JsonNode> items = warm(deployment.cache("item", Integer.class), 1, 2, 7);

    deployment.sql("update item set id = 7 where id = 1");
    deployment.awaitCaughtUp();

    assertThat(items.get(1)).isEmpty();
    assertThat(Reads.name(items, 7)).isEqualTo("old");
    Reads.assertHit(items, 2);
  }

  @Test
  void anIdentityIndexGivesOldKeysWithoutLoggingWholeRows() {
    deployment
        .create(
            SONGS
                + "alter table song alter album set not null; create unique index u on song (album,"
                + " id); alter table song replica identity using index u",
            album("{table: song, key: [album]}"))
        .start();
    FreshCache<Integer, JsonNode> albums =
        warm(deployment.cache("album", Integer.class), 10, 20, 30, 40);

    deployment.sql(
        "update song set album = 40 where id = 1; update song set name = 'too' where id = 2");
    deployment.awaitCaughtUp();

    assertThat(Stream.of(10, 20, 40).map(album -> Reads.names(albums, album)))
        .containsExactly(List.of(), List.of("too"), List.of("one"));
    Reads.assertHit(albums, 30);
  }

  @Test
  void withOrFlushAnInsertGoesByKeyAndAnUpdateFlushes() {
    deployment.create(SONGS, album("{table: song, key: [album], or-flush: true}")).start();
    FreshCache<Integer, JsonNode> albums = warm(deployment.cache("album", Integer.class), 10, 20);

    deployment.sql("insert into song values (4, 20, 'four')");
    deployment.awaitCaughtUp();
    assertThat(Reads.names(albums, 20)).containsExactly("two", "four");
    Reads.assertHit(albums, 10);

    deployment.sql("update song set album = 20 where id = 1");
    deployment.awaitCaughtUp();
    assertThat(Reads.names(albums, 10)).isEmpty();
    assertThat(deployment.lastFlush())
        .isEqualTo("public.song changed, and its old key is not logged");
  }

  @Test
  void aDependencyWithoutAKeyFlushesOnlyItsCache() {
    deployment
        .create(
            SONGS + DeploymentFixture.ITEMS,
            album("{table: song}, {table: genre}") + "\n" + DeploymentFixture.ITEM_CACHE)
        .start();
    FreshCache<Integer, JsonNode> albums = warm(deployment.cache("album", Integer.class), 10);
    FreshCache<Integer, JsonNode> items = warm(deployment.cache("item", Integer.class), 1);

    deployment.sql("insert into genre values (1)");
    deployment.awaitCaughtUp();

    assertThat(albums.read(10).source()).isEqualTo(Source.LOADER);
    Reads.assertHit(items, 1);
  }

  @Test
  void truncateFlushes() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    FreshCache<Integer, JsonNode> items = warm(deployment.cache("item", Integer.class), 1);
    long flushes = deployment.flushes();

    deployment.sql("truncate item");
    deployment.awaitCaughtUp();

    assertThat(items.get(1)).isEmpty();
    assertThat(deployment.flushes())
        .as("one for the event, one for the new file")
        .isEqualTo(flushes + 2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"default", "full"})
  void aKeyStoredOutOfLineIsFoundThoughTheUpdateOmitsIt(String identity) {
    deployment
        .create(
            """
            create table page (path text primary key, name text, filler text);
            alter table page alter path set storage external, alter filler set storage plain, replica identity %s;
            insert into page values (repeat('p', 1000), 'old', repeat('f', 3000))\
            """
                .formatted(identity),
            "page: {table: page, max-staleness: 10m}")
        .start();
    assertThat(
            deployment
                .database()
                .column(
                    "select pg_relation_size(reltoastrelid) > 0 from pg_class where relname ="
                        + " 'page'"))
        .containsExactly("t");
    FreshCache<String, JsonNode> pages =
        warm(deployment.cache("page", String.class), "p".repeat(1000), "other");

    deployment.sql("update page set name = 'new'");
    deployment.awaitCaughtUp();

    assertThat(Reads.name(pages, "p".repeat(1000))).isEqualTo("new");
    Reads.assertHit(pages, "other");
  }

  @Test
  void keysThatNoReaderCanNameAreIgnored() {
    deployment
        .create(
            "create table odd (n numeric, d date, t timestamptz, s text, name text, primary key (n,"
                + " d, t, s))",
            "odd: {table: odd}")
        .start();
    long flushes = deployment.flushes();

    deployment.sql(
        "insert into odd values ('NaN', 'infinity', '-infinity', repeat('x', 2000)), (1,"
            + " '0044-03-15 BC', now(), '')");
    deployment.awaitCaughtUp();

    assertThat(deployment.flushes()).isEqualTo(flushes);
  }

  @Test
  void namesAreTakenLiterallyInAnySchema() {
    deployment
        .create(
            """
            create schema "Sales Dept";
            create table "Sales Dept"."Order.(x)+" ("Order Id" int primary key, name text);
            insert into "Sales Dept"."Order.(x)+" values (1, 'old');
            create table unmapped (no_key int); insert into unmapped values (1)\
            """,
            "orders: {table: 'Sales Dept.\"Order.(x)+\"', max-staleness: 10m}")
        .start();
    FreshCache<Integer, JsonNode> orders = warm(deployment.cache("orders", Integer.class), 1);

    deployment.sql(
        "update unmapped set no_key = 2; update \"Sales Dept\".\"Order.(x)+\" set name = 'new'");
    deployment.awaitCaughtUp();

    assertThat(Reads.name(orders, 1)).isEqualTo("new");
    assertThat(deployment.database().column("select tablename from pg_publication_tables"))
        .containsExactly("Order.(x)+");
  }

  @Test
  void otherProgramsMessagesInTheLogAreIgnored() {
    deployment.create(DeploymentFixture.ITEMS, DeploymentFixture.ITEM_CACHE).start();
    FreshCache<Integer, JsonNode> items = warm(deployment.cache("item", Integer.class), 1, 2);

    deployment.sql(
        "select pg_logical_emit_message(true, 'other', 'x'), pg_logical_emit_message(false,"
            + " 'other', 'y'); update item set name = 'new' where id = 1");
    deployment.awaitCaughtUp();

    assertThat(Reads.name(items, 1)).isEqualTo("new");
    Reads.assertHit(items, 2);
  }

  @SafeVarargs
  private static <K> FreshCache<K, JsonNode> warm(FreshCache<K, JsonNode> cache, K... keys) {
    for (K key : keys) {
      Reads.awaitRedisHit(cache, key);
    }
    return cache;
  }
}
