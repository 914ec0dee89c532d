package dev.freshet.client.internal.observe;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatementKindTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /* comment */ UPDATE t set a = 1                    | true
          insert into t values (1) returning id               | true
          {call p(?)}                                         | true
          /* a /* nested */ comment */ delete from t | true
          with gone as (delete from t returning id) table gone | true
          with a as (select 1) update t x set b = 2           | true
          select 1; update t set a = 1                        | true
          select updated, deleted from t for update           | false
          with a as (select 1 from t for update) table a      | false
          select set_config(?, ?, true)                       | false
          set search_path = shop                              | false
          """)
  void aWriteIsToldByItsWords(String sql, boolean writes) {
    assertThat(StatementKind.of(sql).saysItWrites(sql)).isEqualTo(writes);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          select 1;                                        | QUERY
          (select 1)                                       | QUERY
          /* set */ select 1                               | QUERY
          /*! select 1, */ show x                          | QUERY
          /* /* */ commit */ select 1                      | QUERY
          set statement max_statement_time=1 for select 1  | QUERY
          begin not atomic select 1 end                    | QUERY
          set search_path = a; select 1                    | QUERY_AND_SETTING
          select SET_CONFIG('a.b', 'c', true)              | QUERY_AND_SETTING
          set @a = (select 1 from t)                       | QUERY_AND_SETTING
          /* app */ SET LOCAL search_path TO a             | SWITCH
          set session authorization bob                    | SWITCH
          USE shop                                         | SWITCH
          set time zone 'UTC'                              | SETTING
          START TRANSACTION READ ONLY                      | BEGIN
          rollback                                         | END
          rollback to savepoint a                          | WITHIN_TRANSACTION
          commit and chain                                 | WITHIN_TRANSACTION
          """)
  void nothingThatMayReadRowsPassesForAnotherKind(String sql, StatementKind kind) {
    assertThat(StatementKind.of(sql)).isEqualTo(kind);
  }

  @ParameterizedTest
  @CsvSource({
    "set role a, true",
    "set search_path to a; set role a, true",
    "select 1; use shop, true",
    "update t set role = 1; select 1, false"
  })
  void aSwitchIsSeenAmongOtherStatements(String sql, boolean switches) {
    assertThat(StatementKind.of(sql).switches(sql)).isEqualTo(switches);
  }

  @Test
  void anyTextHasAKind() {
    Random random = new Random(1);
    List<String> pieces = List.of("/*", "*/", "/", "*", "-- ", "\n", " ", "set", ";", "!", "begin");
    for (int i = 0; i < 20_000; i++) {
      String sql =
          random.ints(random.nextInt(8), 0, pieces.size()).mapToObj(pieces::get).collect(joining());
      assertThat(StatementKind.of(sql)).isNotNull();
    }
  }
}
