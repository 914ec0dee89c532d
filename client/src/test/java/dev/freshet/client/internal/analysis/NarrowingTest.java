package dev.freshet.client.internal.analysis;

import static dev.freshet.client.internal.analysis.AnalysisFixture.UUID_TEXT;
import static dev.freshet.client.internal.analysis.AnalysisFixture.cases;
import static dev.freshet.client.internal.analysis.AnalysisFixture.mySql;
import static dev.freshet.client.internal.analysis.AnalysisFixture.postgres;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Which rows a statement is taken to read. Every lookup here finds the values 7 and 8. */
class NarrowingTest {
  static Stream<String[]> everywhere() {
    return cases(
        """
        select 1 ==>
        select * from pets ==> pets
        select * from pets where id = 1 ==> pets.id=1
        select * from pets where -1 = pets.id ==> pets.id=-1
        select * from public.pets where public.pets.id=-1 ==> pets.id=-1
        select * from pets where owner_id = 2 and id = 1 and name like 'a%' ==> pets.id=1
        select * from pets where owner_id in (1, 2) and type_id = 3 ==> pets.type_id=3
        select * from pets where id = 1 or owner_id in (2, null, 3) ==> pets.id=1 pets.owner_id=2 pets.owner_id=3
        select * from pets where id = 1 or name = 'a' ==> pets
        select * from pets where name = 'a' or name = 'b' and id = 1 ==> pets
        select * from pets where (id, name) in ((1, 'a'), (2, 'b')) ==> pets.id=1 pets.id=2
        select * from pets where (name, id) = ('a', 1) ==> pets.id=1
        select * from pets where not id = 1 ==> pets
        select * from pets where not 1 = id ==> pets
        select * from pets where not (id = 1 and name = 'a') ==> pets
        select * from pets where not name = 'a' and id = 1 ==> pets.id=1
        select * from pets where id not in (1, 2) ==> pets
        select * from pets where id = 1 is not true ==> pets
        select * from pets where id in (1) is null ==> pets
        select * from pets where (id = 1) = false ==> pets
        select * from pets where id = 1 + 1 ==> pets
        select * from pets where id = null ==> pets
        select * from pets where id = 1e0 ==> pets
        select * from pets where id in (1, owner_id) ==> pets
        select * from pets where type_id between 1 and id = 1 ==> pets
        select * from pets where type_id between 1 and 2 and id = 1 ==> pets.id=1
        select * from pets where case when id = 1 then false else true end ==> pets
        select * from pets where lower(code) = 'a' ==> pets
        select * from pets where code = 'a' collate x ==> pets
        select * from pets where code = 'a''b' ==> pets.code=a'b
        select * from pets where born = {d '2020-01-02'} ==> pets.born=2020-01-02
        select id from pets group by id having id = 1 ==> pets
        select * from owners o join pets p on p.owner_id = o.id where o.id = 1 ==> owners.id=1 pets.owner_id=1
        select * from owners o, pets p where p.owner_id = o.id and p.owner_id = 1 ==> owners.id=1 pets.owner_id=1
        select * from owners o left join pets p on p.owner_id = o.id where o.id = 1 ==> owners.id=1 pets.owner_id=1
        select * from owners o left join pets p on p.owner_id = o.id and o.id = 1 ==> owners pets
        select * from owners o left join pets p on p.owner_id = o.id and p.owner_id = 1 ==> owners pets.owner_id=1
        select * from owners o right join pets p on p.owner_id = o.id and o.id = 1 ==> owners.id=1 pets
        select * from owners o left join (pets p join types t on t.id = 2) on p.id = 1 ==> owners pets.id=1 types.id=2
        select * from owners o join pets p on p.code = o.email where o.email = 'a' ==> owners.email=a pets
        select * from owners o, pets p where o.id = 1 or p.id = 2 ==> owners pets
        select * from pets a join pets b on b.id = a.id where a.id = 1 ==> pets.id=1
        select * from pets a, pets b where a.id = 1 ==> pets pets.id=1
        select * from pets join types using (id) where id = 1 ==> pets.id=1 types.id=1
        select * from pets right join types using (id) where id = 1 ==> pets.id=1 types.id=1
        select * from pets left join types using (id) where types.id = 1 ==> pets types.id=1
        select * from (select 1 id) d left join types using (id) where id = 1 ==> types
        select * from pets natural join types where owner_id = 1 ==> pets.owner_id=1 types
        select (select 1 from pets p where p.owner_id = o.id) from owners o where id = 1 ==> owners.id=1 pets.owner_id=1
        select * from owners o where exists (select 1 from pets p where p.owner_id = o.id and o.id = 1) ==> owners pets
        select * from owners o where not exists (select 1 from pets p where p.owner_id = o.id and p.owner_id = 1) ==> owners pets.owner_id=1
        select * from owners where id in (select owner_id from pets where id = 1) ==> owners pets.id=1
        select (select 1 from pets p, types o where p.id = o.id) from owners o where o.id = 1 ==> owners.id=1 pets types
        select (select 1 from types o, pets p join visits v on p.id = o.id) from owners o where o.id = 1 ==> owners.id=1 pets types visits
        select * from owners o, lateral (select * from pets p where p.owner_id = o.id limit 1) x where o.id = 1 ==> owners.id=1 pets.owner_id=1
        select * from (select * from pets limit 3) pets where id = 1 ==> pets
        select * from pets x (owner_id, id) where id = 1 ==> pets
        select id from pets where id = 1 union all (select id from types) order by 1 ==> pets.id=1 types
        select 1 from pets where id = 1 order by (select max(id) from types) ==> pets.id=1 types
        select sum(id) over (order by (select 1 from types) rows 1 preceding) from pets ==> pets types
        select * from ((select 1 from pets) union (select 1 from types)) x ==> pets types
        select ((select 1 from pets) + 1), ((select 1 from types)) ==> pets types
        with pets as (select * from types) select * from pets where id = 1 ==> types
        with pets as (select * from pets where id = 2) select * from pets where id = 1 ==> pets.id=2
        with pets as (select 1) select * from public.pets ==> pets
        with a as (select * from types), types as (select 1) select * from a ==> types
        with recursive pets as (select 1 union select 1 from pets) select * from pets ==>
        select * from (with pets as (select 1) select * from pets) x, pets ==> pets
        select * from cats where id = 1 ==> cats pets
        with cats as (select 1) select * from cat_types ==> cat_types cats pets types
        select 1 from pets where id = 1; select 1 from types; ==> pets.id=1 types
        """);
  }

  @ParameterizedTest
  @MethodSource
  void everywhere(String sql, String expected) {
    assertThat(postgres().analyze(sql)).isEqualTo(expected);
    assertThat(mySql().analyze(sql)).isEqualTo(expected);
  }

  static Stream<String[]> onPostgres() {
    return cases(
        """
        SELECT * FROM PETS WHERE "id" = '1' ==> pets.id=1
        select * from pets where "ID" = 1 ==> pets
        select * from pets where id = any(array[1, 2]) ==> pets.id=1 pets.id=2
        select * from pets where id = any('{1,NULL,"2"}'::bigint[]) ==> pets.id=1 pets.id=2
        select * from pets where id = all(array[1]) or id <> any(array[1]) ==> pets
        select * from pets where (owner_id, name) = any(array[(null::int, 'a')]) ==> pets
        select * from pets where ((owner_id, name), 1) = ((null::int, 'a'), 1) ==> pets
        select * from pets, types t where (t.*, owner_id) = (1, 2, 3) ==> pets types
        select * from pets where id = 1.4::int ==> pets
        select * from pets where id = 1::float8 ==> pets
        select * from pets where code = 'ab'::varchar(1) ==> pets
        select * from pets where code = 'a '::bpchar ==> pets
        select * from pets where code = n'a' ==> pets
        select * from pets where code = 'a\\' ==> pets.code=a\\
        select * from pets where code = e'a\\'b' ==> pets.code=a'b
        select * from pets where code = $q$a'b$q$ ==> pets.code=a'b
        select * from pets /* /* */ where id = 1 */ ==> pets
        select * from pets where id = 1 --2 ==> pets.id=1
        select * from pets where id = 1 # 2 ==> pets
        select * from pets p full join types t on p.id = 1 and t.id = 1 ==> pets types
        select * from pets full join types using (id) where id = 1 ==> pets types
        select * from (pets p join types t on true) j where id = 1 ==> pets types
        select 1 where 1 in (table types) ==> types
        select * from unnest(array(select id from types)) with ordinality u(a, b) ==> types
        """);
  }

  @ParameterizedTest
  @MethodSource
  void onPostgres(String sql, String expected) {
    assertThat(postgres().analyze(sql)).isEqualTo(expected);
  }

  static Stream<String[]> onMySql() {
    return cases(
        """
        select * from `pets` force index (primary) where `ID` = 1 ==> pets.id=1
        select * from pets where id = '1' ==> pets
        select * from pets where code = 0 ==> pets
        select * from pets where code in ('a', 0) ==> pets
        select * from pets where (code, name) in (('a', 'a'), (0, 'a')) ==> pets
        select * from pets where code = "Á " ==> pets.code=a
        select * from pets where code = 'a\\'b' ==> pets.code=a'b
        select * from pets where code = _binary'a' or binary code = 'a' ==> pets
        select * from pets where id = 1 || name = 'a' ==> pets
        select * from pets where id = 1 && name = 'a' ==> pets.id=1
        select * from pets where id = 1 and name = 'a' xor true ==> pets
        select * from pets where !id = 1 ==> pets
        select * from pets where id <=> 1 ==> pets
        select * from pets where id = 1 --2 ==> pets
        select * from pets where id = 1 -- 2 ==> pets.id=1
        select * from pets # where id = 1 ==> pets
        select * from pets /* /* */ where id = 1 ==> pets.id=1
        select /*+ MAX_EXECUTION_TIME(5) */ sql_no_cache 1 from pets straight_join types ==> pets types
        select (select 1 from types O, pets p where p.id = o.id) from owners o where o.id = 1 ==> owners.id=1 pets types
        select 1 from dual ==>
        """);
  }

  @ParameterizedTest
  @MethodSource
  void onMySql(String sql, String expected) {
    assertThat(mySql().analyze(sql)).isEqualTo(expected);
  }

  @Test
  void readsTheTextUnderTheSessionsModes() {
    assertThat(mySql("ANSI_QUOTES").analyze("select 1 from pets where code = \"a\""))
        .isEqualTo("pets");
    assertThat(mySql("PIPES_AS_CONCAT").analyze("select 1 from pets where id = 1 || id = 2"))
        .isEqualTo("pets");
    assertThat(mySql("NO_BACKSLASH_ESCAPES").analyze("select 1 from pets where code = 'a\\'"))
        .isEqualTo("pets.code=a\\");
    assertThat(mySql("ORACLE").analyze("select 1")).isEqualTo("UNANALYSABLE");
    assertThat(mySql("HIGH_NOT_PRECEDENCE").analyze("select 1")).isEqualTo("UNANALYSABLE");
  }

  @Test
  void convertsOnlyParametersThatCompareExactly() {
    String byId = "select 1 from pets where id = ?";
    for (Object one : List.of(1, 1L, (short) 1, new BigDecimal("1.0"))) {
      assertThat(mySql().analyze(byId, one)).isEqualTo("pets.id=1");
    }
    for (Object other : List.of(1.0, "1", new BigDecimal("1.5"), StatementAnalyzer.UNKNOWN_VALUE)) {
      assertThat(mySql().analyze(byId, other)).isEqualTo("pets");
    }
    assertThat(postgres().analyze(byId, (Object) null)).isEmpty();
    assertThat(postgres().analyze("select 1 from pets where id = any(?)", Arrays.asList(1, null)))
        .isEqualTo("pets.id=1");
    assertThat(postgres().analyze("select 1 from pets where born = ?", LocalDate.of(2020, 1, 2)))
        .isEqualTo("pets.born=2020-01-02");
    for (Object token : List.of(UUID_TEXT, UUID.fromString(UUID_TEXT))) {
      assertThat(postgres().analyze("select 1 from owners where token = cast(? as uuid)", token))
          .isEqualTo("owners.token=" + UUID_TEXT);
    }
  }

  @Test
  void narrowsAnOptionalFilterOnlyWhenItIsGiven() {
    String sql = "select 1 from pets where (? is null or owner_id = ?)";
    assertThat(postgres().analyze(sql, 1, 1)).isEqualTo("pets.owner_id=1");
    assertThat(postgres().analyze(sql, null, null)).isEqualTo("pets");
  }

  @Test
  void countsPlaceholdersAsTheDriverDoes() {
    assertThat(postgres().analyze("select '?' ?? ? /* ? */ from pets where id=?", "x", 2))
        .isEqualTo("pets.id=2");
    assertThat(postgres().analyze("select 1 from pets where id = ?", 1, 2))
        .isEqualTo("UNANALYSABLE");
  }

  @Test
  void saysWhyATableIsOrIsNotNarrowed() {
    AnalysisFixture fixture = mySql();
    fixture.rowTagsLeft = 2;
    fixture.analyze(
        """
        select 1 from pets where id in (1, 2, 3) union select 1 from visits where pet_id = 1
        union select 1 from types where name = 'a' union select 1 from owners where email = 1
        union select 1 from types where id = 1 union select 1 from visits\
        """);
    assertThat(fixture.findingTexts())
        .containsExactlyInAnyOrder(
            "TOO_MANY_ROWS public.pets id",
            "BY_ROW_ON_INSERT public.visits pet_id",
            "COLUMN_NOT_TAGGED public.types name",
            "VALUE_OF_OTHER_TYPE public.owners email",
            "BY_ROW public.types id",
            "NO_KEY_CONDITION public.visits ");
    assertThat(fixture.events).hasSize(1);
  }
}
