package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A query's result can change with no row and no table, when what it names is redefined. */
class RedefinitionIT {
  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private static final String SCHEMA =
      DeploymentFixture.ITEMS
          + """
          create table note (id int primary key, name text);
          create view plain as select id, name from item;
          create view inner_view as select id, name from item;
          create view outer_view as select * from inner_view;
          create view remade as select id, name from item;
          create view swapped as select id, name from item;
          create view spare as select id, 'new' as name from item;
          create schema other;
          create function other."Inner"(text) returns text language plpgsql as 'begin return $1; end';
          create function outer_call(text) returns text language plpgsql
            as 'begin return other."Inner"($1); end';
          create function behind(text) returns text language plpgsql as 'begin return $1; end';
          create operator @@@ (rightarg = text, function = behind);
          create function overloaded(numeric) returns text language sql as $$select 'old'$$;
          create type mood as enum ('old');
          create view labelled as select id, 'old'::mood as name from item;
          """;

  /** A query that returns "old", and the DDL after which it returns "new". */
  private record Case(String query, String ddl) {}

  private static final Map<String, Case> CASES =
      new TreeMap<>(
          Map.of(
              "view",
              new Case(
                  "name from plain",
                  "create or replace view plain as select id, 'new' as name from item"),
              "nested-view",
              new Case(
                  "name from outer_view",
                  "create or replace view inner_view as select id, 'new' as name from item"),
              "remade-view",
              new Case(
                  "name from remade",
                  "drop view remade; create view remade as select id, 'new' as name from item"),
              "renamed-view",
              new Case(
                  "name from swapped",
                  "alter view swapped rename to former; alter view spare rename to swapped"),
              "nested-function",
              new Case("outer_call(name) as name from item", returning("other.\"Inner\"", "'new'")),
              "operator",
              new Case("@@@ name as name from item", returning("behind", "'new'")),
              "overload",
              new Case(
                  "overloaded(id) as name from item",
                  "create function overloaded(int) returns text language sql as $$select 'new'$$"),
              "enum",
              new Case("name from labelled", "alter type mood rename value 'old' to 'new'")));

  @Test
  void aRedefinitionFlushesTheCachesThatUseItAndNoOther() {
    Map<String, FreshCache<Integer, JsonNode>> caches = filled();

    CASES.forEach(
        (name, change) -> {
          Reads.assertHit(caches.get(name), 1);
          deployment.sql(change.ddl());
          deployment.awaitCaughtUp();
          assertThat(Reads.names(caches.get(name), 1)).as(name).containsExactly("new");
        });
  }

  @Test
  void soDoesOneWhileFreshetIsStoppedThoughARestartAloneDoesNot() {
    Map<String, FreshCache<Integer, JsonNode>> caches = filled();
    deployment.stop();
    deployment.sql(
        "create view unrelated as select 1; create schema far; create table far.item ()");
    deployment.sql("vacuum freeze");
    deployment.start().awaitCaughtUp();
    caches.values().forEach(cache -> Reads.assertHit(cache, 1));

    deployment.stop();
    CASES.values().forEach(change -> deployment.sql(change.ddl()));
    deployment.start().awaitCaughtUp();

    caches.forEach(
        (name, cache) -> assertThat(Reads.names(cache, 1)).as(name).containsExactly("new"));
  }

  @Test
  void aRedefinedViaFlushes() {
    deployment
        .create(
            SCHEMA,
            "c: {key: [id], depends-on: [{table: item, via: 'select id from plain where id ="
                + " :id'}]}")
        .start();
    List<Long> generations = deployment.generations("c");

    deployment.sql("create or replace view plain as select id + 1 as id, name from item");
    deployment.awaitCaughtUp();

    assertThat(deployment.generations("c")).isNotEqualTo(generations);
  }

  @Test
  void aCacheIsUnlistedWhileItsNewDefinitionReadsAnUndeclaredTableOrTheClock() {
    filled();

    deployment.sql(
        "create or replace view inner_view as select id, name from note;"
            + "create or replace view plain as select id, now()::text as name from item;"
            + returning("other.\"Inner\"", "(select max(n.name) from item, note n)")
            + ";"
            + returning("behind", "clock_timestamp()"));
    deployment.awaitCaughtUp("enum");

    assertThat(CASES.keySet().stream().filter(cache -> !deployment.anyMarkLists(cache)))
        .containsExactlyInAnyOrder("view", "nested-view", "nested-function", "operator");
    assertThat(deployment.run("check").out())
        .contains(
            "cache nested-function: The query reads public.note, which depends-on lacks",
            "cache operator: The query reads the clock");

    CASES.values().forEach(change -> deployment.sql(change.ddl()));
    deployment.awaitCaughtUp();
  }

  private Map<String, FreshCache<Integer, JsonNode>> filled() {
    deployment
        .create(
            SCHEMA,
            CASES.entrySet().stream()
                .map(
                    each ->
                        ("%s: {query: 'select %s where id = :id', key: [id], max-staleness: 10m,"
                                + " depends-on: [{table: item, key: [id]}]}")
                            .formatted(each.getKey(), each.getValue().query()))
                .collect(Collectors.joining("\n")))
        .start();
    Map<String, FreshCache<Integer, JsonNode>> caches = new TreeMap<>();
    for (String name : CASES.keySet()) {
      FreshCache<Integer, JsonNode> cache = deployment.cache(name, Integer.class);
      assertThat(Reads.awaitRedisHit(cache, 1).orElseThrow().findValuesAsText("name"))
          .containsExactly("old");
      caches.put(name, cache);
    }
    return caches;
  }

  private static String returning(String function, String value) {
    return "create or replace function %s(text) returns text language plpgsql as $$begin return %s; end$$"
        .formatted(function, value);
  }
}
