package dev.freshet.client.internal.analysis;

import static dev.freshet.client.internal.analysis.AnalysisFixture.cases;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Statements in the styles of Hibernate, jOOQ, MyBatis, and the servers' view definitions. Every
 * parameter is 1.
 */
class GeneratedStatementsTest {
  static Stream<String[]> onPostgres() {
    return cases(
        """
        /* <criteria> */ select o1_0.id,o1_0.name,p1_0.owner_id,p1_0.id from owners o1_0 left join pets p1_0 on o1_0.id=p1_0.owner_id where o1_0.id=? order by p1_0.name ==> owners.id=1 pets.owner_id=1
        select p1_0.id,t1_0.name from pets p1_0 left join types t1_0 on t1_0.id=p1_0.type_id where p1_0.owner_id=? ==> pets.owner_id=1 types.id=7 types.id=8
        select distinct o1_0.id from owners o1_0 where upper(o1_0.name) like upper(?) escape '\\' order by o1_0.name desc nulls last offset ? rows fetch first ? rows only ==> owners
        select count(o1_0.id) from owners o1_0 where o1_0.name like replace(?,'\\','\\\\') escape '' ==> owners
        select extract(year from p1_0.born),trim(BOTH ' ' from p1_0.name),substring(p1_0.name from 1 for 2),position('a' in p1_0.name),cast(p1_0.id as varchar(255)),cast(p1_0.born as timestamp(6) with time zone) at time zone 'UTC',(p1_0.born+(1)*interval '1 day') from pets p1_0 where p1_0.id in (?,?) ==> pets.id=1
        select "public"."owners"."id", (select coalesce(jsonb_agg(jsonb_build_array("v0", "v1")), jsonb_build_array()) from (select "public"."pets"."id" as "v0", "public"."pets"."name" as "v1" from "public"."pets" where "public"."pets"."owner_id" = "public"."owners"."id") as "t") as "pets" from "public"."owners" where "public"."owners"."id" = ? ==> owners.id=1 pets.owner_id=1
        select "a"."name" from ("public"."pets" left outer join "public"."types" as "a" on "public"."pets"."type_id" = "a"."id") where ("public"."pets"."id" = cast(? as bigint) and "a"."name" ilike (('%' || cast(? as varchar)) || '%') escape '!') fetch next ? rows only ==> pets.id=1 types.id=7 types.id=8
        select distinct on (type_id) count(*) filter (where id > 1) over w, percentile_cont(0.5) within group (order by id), string_agg(distinct name, ',' order by name), rank() over (partition by id order by born range between interval '1' day preceding and current row) from pets group by grouping sets ((id), ()), rollup (name) window w as (order by id) ==> pets
        select name::jsonb #>> '{a}', name::jsonb->'a'->>0, (array[[1],[2]])[1:2], make_interval(days => 1), id is not distinct from 1, name not similar to 'a', 1::double precision from only pets, jsonb_to_recordset('[]') as r(a int), (values (1), (2)) v(n) ==> pets
        SELECT count(0) FROM (SELECT id FROM pets WHERE owner_id = ? AND name LIKE concat('%', ?, '%') {escape '!'}) tmp_count LIMIT ? OFFSET ? ==> pets.owner_id=1
        SELECT p.id FROM (public.pets p JOIN public.types t ON ((t.id = p.id))) WHERE ((p.id = ANY (ARRAY[1, '2'::integer])) AND ((p.name)::text ~~ 'a%'::text) AND (NOT (EXISTS ( SELECT FROM public.visits)))); ==> pets.id=1 pets.id=2 types.id=1 types.id=2 visits
        """);
  }

  @ParameterizedTest
  @MethodSource
  void onPostgres(String sql, String expected) {
    assertThat(AnalysisFixture.postgres().analyze(sql, ones(sql))).isEqualTo(expected);
  }

  static Stream<String[]> onMySql() {
    return cases(
        """
        select o1_0.id from owners o1_0 where o1_0.name like ? escape '\\\\' order by o1_0.name limit ?,? ==> owners
        select timestampdiff(day,p1_0.born,p1_0.born),date_add(p1_0.born,interval ? month),p1_0.born - interval 1 day + interval 2 hour,cast(p1_0.id as signed integer),cast(p1_0.id as char(2) charset utf8mb4),convert(p1_0.name using latin1),p1_0.id div 2 mod 3,left(p1_0.name,1) from pets p1_0 where p1_0.id=? ==> pets.id=1
        select `public`.`owners`.`id`, (select coalesce(json_merge_preserve('[]', concat('[', group_concat(json_array(`public`.`pets`.`id`) order by `public`.`pets`.`id` separator ','), ']')), json_array()) from `public`.`pets` where `public`.`pets`.`owner_id` = `public`.`owners`.`id`) from `public`.`owners` where `public`.`owners`.`id` = ? ==> owners.id=1 pets.owner_id=1
        SELECT COUNT(*) AS total, IFNULL(MAX(id), 0) 'top', name->>'$.a' FROM pets p USE INDEX FOR ORDER BY (a) WHERE (owner_id = ? AND name NOT REGEXP 'a' AND 1 MEMBER OF (name)) GROUP BY name WITH ROLLUP ==> pets.owner_id=1
        select j.a from pets p, json_table(p.name, '$[*]' columns (a int path '$.a')) j where p.id = ? ==> pets.id=1
        select `p`.`id` AS `id`,count(0) AS `count(*)` from ((`public`.`pets` `p` join `public`.`types` `t`) left join `public`.`visits` `v` on((`v`.`pet_id` = `p`.`id`))) where ((`p`.`id` = 1) and exists(select 1 from `public`.`owners`) is false and !(`p`.`name` is null)) ==> owners pets.id=1 types visits.pet_id=1
        """);
  }

  @ParameterizedTest
  @MethodSource
  void onMySql(String sql, String expected) {
    assertThat(AnalysisFixture.mySql().analyze(sql, ones(sql))).isEqualTo(expected);
  }

  static Object[] ones(String sql) {
    return Collections.nCopies((int) sql.chars().filter(c -> c == '?').count(), 1).toArray();
  }
}
