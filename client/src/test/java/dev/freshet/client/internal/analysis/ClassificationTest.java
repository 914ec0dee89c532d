package dev.freshet.client.internal.analysis;

import static dev.freshet.client.internal.analysis.AnalysisFixture.cases;
import static dev.freshet.client.internal.analysis.AnalysisFixture.mySql;
import static dev.freshet.client.internal.analysis.AnalysisFixture.postgres;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.client.internal.sql.SqlSyntax;
import dev.freshet.core.settings.TableName;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.core.watch.WatchCatalog;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What keeps a statement from being vouched for. */
class ClassificationTest {
  static Stream<String[]> everywhere() {
    return cases(
        """
        /* x */ UPDATE pets set id = 1 ==> WRITE
        {call f()} ==> WRITE
        select 1; delete from pets ==> WRITE
        with gone as (delete from pets returning id) select * from gone ==> WRITE
        with a as (select 1) insert into pets select * from a ==> WRITE
        select * into other from pets ==> WRITE
        select * from pets where id = 1 for update of pets skip locked ==> WRITE pets.id=1
        select * from pets where born < current_date ==> CLOCK pets
        select {fn now()} ==> CLOCK
        select * from fresh ==> CLOCK fresh types
        select current_user ==> SESSION_STATE
        select * from scratch ==> SESSION_STATE
        select price_of(id) from pets ==> UNKNOWN_FUNCTION pets
        select public.lower('a') ==> UNKNOWN_FUNCTION
        select * from report(1) r ==> UNKNOWN_FUNCTION
        select * from logs, pets ==> UNWATCHED_TABLE pets
        select * from missing ==> UNWATCHED_TABLE
        select * from information_schema.tables ==> UNWATCHED_TABLE
        select * from secrets ==> ROW_SECURITY
        select * from hidden ==> UNANALYSABLE
        select * from endless ==> UNANALYSABLE
        select 1; set x = 1 ==> UNANALYSABLE
        explain select 1 ==> UNANALYSABLE
        select * from pets for system_time all ==> UNANALYSABLE
        select * from pets p left join types t join owners o on true on true ==> UNANALYSABLE
        select 'open ==> UNANALYSABLE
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
        select * from pets where born = 'Today' ==> CLOCK pets
        select timestamp 'tomorrow 10:00' ==> CLOCK
        select * from pets where code = 'now' and name like '%now%' and name <> 'snow' ==> pets.code=now
        select * from pets where code = 'now'::date::text ==> CLOCK pets
        select age(born) from pets ==> CLOCK pets
        select age(born, born) from pets ==> pets
        select random(), nextval('s') ==> VOLATILE_FUNCTION
        select * from pets tablesample system (10) ==> VOLATILE_FUNCTION pets
        select set_config('a', 'b', false) ==> SESSION_STATE
        select user ==> SESSION_STATE
        select * from pg_temp.x ==> SESSION_STATE
        select * from pg_class ==> UNWATCHED_TABLE
        select initcap('a') ==> UNKNOWN_FUNCTION
        select 'a' ^@ 'b' ==> UNKNOWN_FUNCTION
        select 1 <#> 2 ==> UNKNOWN_FUNCTION
        select 'pets'::regclass ==> UNKNOWN_FUNCTION
        select id::money_in_euro from pets ==> UNKNOWN_FUNCTION pets
        select 'a'::public.mood, pg_catalog.lower('a') ==>
        select o.full_name from owners o ==> UNKNOWN_FUNCTION owners
        select o.name from owners o ==> owners
        select (o).full_name from owners o ==> UNANALYSABLE
        select ctid from pets ==> UNANALYSABLE
        select e'\\x6eow'::date ==> UNANALYSABLE
        select u&'a' ==> UNANALYSABLE
        select $1 ==> UNANALYSABLE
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
        select unix_timestamp() ==> CLOCK
        select unix_timestamp(born), 'now' from pets ==> pets
        select RAND(), next value for s ==> VOLATILE_FUNCTION
        select @a := 1, @@session.time_zone, found_rows(), database() ==> SESSION_STATE
        select * from public.SCRATCH ==> SESSION_STATE
        select * from pets lock in share mode ==> WRITE pets
        select 1 from pets into @a ==> WRITE
        select `lower`('a') ==> UNKNOWN_FUNCTION
        select count (1) ==> UNKNOWN_FUNCTION
        select * from Pets ==> UNWATCHED_TABLE
        select 1 /*!, (select 1 from pets) */ ==> UNANALYSABLE
        select 1 /*M!100000 , 2 */ ==> UNANALYSABLE
        select /*+ SET_VAR(sql_mode = x) */ 1 ==> UNANALYSABLE
        with Pets as (select 1) select * from pets ==> UNANALYSABLE
        select * from pets full join types on true ==> UNANALYSABLE
        select * from pets where match (name) against ('a') ==> UNANALYSABLE
        select * from pets where interval 1 day + born and id = 1 ==> UNANALYSABLE
        """);
  }

  @ParameterizedTest
  @MethodSource
  void onMySql(String sql, String expected) {
    assertThat(mySql().analyze(sql)).isEqualTo(expected);
  }

  @Test
  void findsTheClockInABoundString() {
    assertThat(postgres().analyze("select cast(? as date)", "yesterday")).isEqualTo("CLOCK");
    assertThat(postgres().analyze("select 1 from types where name = ?", "yesterday"))
        .isEqualTo("types");
  }

  @Test
  void trustsAFunctionOnlyOnTheServerThatHasItBuiltIn() {
    AnalysisFixture fixture = mySql();
    assertThat(fixture.analyze("select bin_to_uuid(1)")).isEmpty();
    assertThat(fixture.analyze("select nvl(1, 2)")).isEqualTo("UNKNOWN_FUNCTION");
    fixture.serverVersion = "5.5.5-10.11.6-MariaDB";
    assertThat(fixture.analyze("select bin_to_uuid(1)")).isEqualTo("UNKNOWN_FUNCTION");
    assertThat(fixture.analyze("select nvl(1, 2)")).isEmpty();
  }

  @Test
  void dependsOnEveryNameThatItLookedUp() {
    AnalysisFixture fixture = postgres();
    fixture.searchPath = List.of("tenant", "public", "later");
    // The question mark is the tag of tenant.types, which the catalog lacks.
    assertThat(fixture.analyze("select lower(name) from types, pets where types.id in (1)"))
        .isEqualTo("? UNWATCHED_TABLE types.id=1");
    assertThat(fixture.names)
        .containsExactlyInAnyOrder(
            WatchCatalog.nameOf(new TableName("tenant", "types")),
            WatchCatalog.nameOf(new TableName("public", "types")),
            WatchCatalog.nameOf(new TableName("tenant", "pets")),
            WatchCatalog.nameOfRoutine(WatchCatalog.IMPLICIT_CAST),
            WatchCatalog.nameOfRoutine("lower"),
            WatchCatalog.nameOfRoutine("="));
  }

  @Test
  void foldsTableNamesIfTheServerDoes() {
    AnalysisFixture fixture = mySql();
    fixture.syntax = new SqlSyntax(SqlDialect.MYSQL, true, Set.of(), true);
    assertThat(fixture.analyze("select 1 from PUBLIC.Pets P where p.id = 1"))
        .isEqualTo("pets.id=1");
  }

  @Test
  void needsACatalogOnlyForTables() {
    AnalysisFixture fixture = postgres();
    fixture.catalog = null;
    assertThat(fixture.analyze("select 1")).isEmpty();
    assertThat(fixture.analyze("select 1 from pets")).isEqualTo("NO_CATALOG");
  }

  @Test
  void knowsWhichTextsOnlyRead() {
    StatementAnalyzer analyzer = new StatementAnalyzer();
    SqlSyntax syntax = postgres().syntax;
    assertThat(analyzer.onlyReads("select lower(a), now() from t where b = ?", syntax)).isTrue();
    assertThat(
            List.of(
                "select f()",
                "select nextval('s')",
                "select set_config('a', 'b', true)",
                "select 1 from t for share",
                "select 1; delete from t",
                "select ("))
        .noneMatch(sql -> analyzer.onlyReads(sql, syntax));
  }
}
