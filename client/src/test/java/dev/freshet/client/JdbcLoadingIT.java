package dev.freshet.client;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.PostgresServer;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JdbcLoadingIT {
  private static final PostgresServer POSTGRES = ClientFixture.SANDBOX.postgres();

  @RegisterExtension
  final ClientFixture fixture =
      new ClientFixture().declare(ClientFixture.REDIS.uri(), "{table: t}");

  private final Database database = POSTGRES.createDatabase(fixture.name);

  private static final String FORMS =
      """
      1::int2 | 1
      9223372036854775807 | 9223372036854775807
      1.50::numeric(5, 2) | 1.50
      0.00000001 | 0.00000001
      'NaN'::numeric | "NaN"
      '-Infinity'::numeric | "-Infinity"
      0.1::float4 | 0.1
      1e100::float8 | 1.0E100
      'Infinity'::float8 | "Infinity"
      true | true
      null::int | null
      e'é"\\n' | "é\\"\\n"
      'a'::char(3) | "a  "
      'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid | "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
      '\\x00ff'::bytea | "AP8="
      '1582-10-10'::date | "1582-10-10"
      'infinity'::date | "+999999999-12-31"
      '12:00'::time | "12:00:00"
      '12:00+02'::timetz | "12:00:00+02:00"
      '2024-03-31 02:30:00.5'::timestamp | "2024-03-31T02:30:00.5"
      '2024-02-29 12:00+05:30'::timestamptz | "2024-02-29T06:30:00Z"
      '-infinity'::timestamptz | "-999999999-01-01T00:00:00Z"
      '{"b": 1,  "a": [2]}'::jsonb | {"a": [2], "b": 1}
      array[[1, null], [3, 4]] | [[1,null],[3,4]]
      array['a,b', null] | ["a,b",null]
      array['2024-02-29 12:00+01'::timestamptz] | ["2024-02-29T11:00:00Z"]
      array[1.50] | [1.50]
      '{}'::int[] | []
      '1 day 02:00'::interval | "1 day 02:00:00"
      '(1,2)'::point | "(1.0,2.0)"
      '10.0.0.0/8'::cidr | "10.0.0.0/8"
      """;

  /** The driver switches to binary transfer once a connection has run a statement a few times. */
  @ParameterizedTest
  @ValueSource(strings = {"", "prepareThreshold=-1"})
  void eachTypeHasItsDocumentedForm(String options) {
    List<String[]> forms = FORMS.lines().map(line -> line.split(" \\| ", 2)).toList();
    database.execute(
        "create table t as select 1 id"
            + IntStream.range(0, forms.size())
                .mapToObj(i -> ", " + forms.get(i)[0] + " c" + i)
                .collect(joining())
            + "; alter table t add primary key (id)");

    Optional<String> json =
        fixture
            .client()
            .cache("c", Integer.class, Codec.string())
            .loadFrom(database.withDriverOptions(options).dataSource())
            .get(1);

    assertThat(json)
        .contains(
            "{\"id\":1"
                + IntStream.range(0, forms.size())
                    .mapToObj(i -> ",\"c" + i + "\":" + forms.get(i)[1])
                    .collect(joining())
                + "}");
  }

  @Test
  void aBulkReadLoadsItsMissesInOneQueryAndEachValueIsThatOfASingleRead() {
    database.execute(
        """
        create type mood as enum ('sad', 'glad');
        create table t (owner uuid, mood mood, code char(3), n int, primary key (owner, mood, code, n));
        insert into t select md5('')::uuid, mood, 'a', n from unnest(enum_range(null::mood)) mood, generate_series(1, 3) n;
        create table statements (at timestamptz);
        create function noted() returns boolean language sql
          as 'insert into statements values (statement_timestamp()) returning true'
        """);
    fixture.declare(
        ClientFixture.REDIS.uri(),
        "{key: [owner, mood, code], depends-on: [{table: t}], query: 'select mood, n from t where"
            + " owner = :owner and mood = :mood and code = :code and noted() order by n desc limit"
            + " 2 -- end'}");
    UUID owner = UUID.fromString("d41d8cd9-8f00-b204-e980-0998ecf8427e");
    List<List<?>> keys =
        List.of(
            List.of(owner, "glad", "a"), List.of(owner, "sad", "b"), List.of(owner, "sad", "a"));

    Map<?, String> values =
        fixture
            .client()
            .cache("c", List.class, Codec.string())
            .loadFrom(database.dataSource())
            .getAll(keys);

    assertThat(values.values())
        .containsExactly(
            "[{\"mood\":\"glad\",\"n\":3},{\"mood\":\"glad\",\"n\":2}]",
            "[]",
            "[{\"mood\":\"sad\",\"n\":3},{\"mood\":\"sad\",\"n\":2}]");
    assertThat(database.column("select distinct at from statements")).hasSize(1);
  }

  @Test
  void aBulkReadOfATableLeavesOutTheKeysWithNoRow() {
    database.execute(
        "create table t as select generate_series(1, 9000) id; alter table t add primary key (id)");
    List<Long> keys =
        LongStream.range(0, 10_000).map(id -> id == 0 ? Long.MAX_VALUE : id).boxed().toList();

    Map<Long, String> rows =
        fixture
            .client()
            .cache("c", Long.class, Codec.string())
            .loadFrom(database.dataSource())
            .getAll(keys);

    assertThat(rows)
        .hasSize(9_000)
        .allSatisfy((id, row) -> assertThat(row).isEqualTo("{\"id\":%d}", id));
  }

  private record Track(
      int trackId, String addressLine1, BigDecimal unitPrice, Instant addedAt, String camelCase) {}

  static final class Bean {
    private int id;

    public void setTrackId(int id) {
      this.id = id;
    }
  }

  @Test
  void columnsFillRecordsAndBeansByName() {
    database.execute(
        "create table t as select 1 track_id, 'a' address_line_1, 0.90 unit_price,"
            + " 'epoch'::timestamptz added_at, 'c' \"CamelCase\", 0 unused; alter table t add"
            + " primary key (track_id)");
    Freshet client = fixture.client();

    assertThat(
            client
                .cache("c", Long.class, Codec.json(Track.class))
                .loadFrom(database.dataSource())
                .get(1L))
        .contains(new Track(1, "a", new BigDecimal("0.90"), Instant.EPOCH, "c"));
    assertThat(
            client
                .cache("c", Long.class, Codec.json(Bean.class))
                .loadFrom(database.dataSource())
                .get(1L)
                .orElseThrow()
                .id)
        .isEqualTo(1);
    assertThat(
            client
                .cache("c", Long.class, Codec.string())
                .loadFrom(database.dataSource())
                .get(Long.MAX_VALUE))
        .isEmpty();
  }

  @Test
  void aValueThatDoesNotFitIsNamedButNotQuoted() {
    database.execute(
        "create table t (id int primary key, track_id text); insert into t values (1, 'private')");
    FreshCache<Integer, Track> cache =
        fixture
            .client()
            .cache("c", Integer.class, Codec.json(Track.class))
            .loadFrom(database.dataSource());

    assertThatThrownBy(() -> cache.get(1))
        .isInstanceOf(LoadFailedException.class)
        .rootCause()
        .hasMessageContaining("at 'trackId'")
        .hasMessageNotContaining("private");
  }

  private record Name(String name) {}

  @Test
  void aQueryGivesAnArrayThatMayBeEmptyAndItsKeyStaysText() {
    database.execute("create table t (name text); insert into t values ('a'), ('a'), ('b')");
    fixture.declare(
        ClientFixture.REDIS.uri(),
        "{query: 'select * from t where name = :name -- comment', key: [name], depends-on: [{table:"
            + " t}]}");
    FreshCache<String, List<Name>> cache =
        fixture
            .client()
            .cache("c", String.class, Codec.jsonList(Name.class))
            .loadFrom(database.dataSource());

    assertThat(cache.get("a")).contains(List.of(new Name("a"), new Name("a")));
    assertThat(cache.get("' or true --")).contains(List.of());
  }

  private record Forwards(int a, int b) {}

  private record Backwards(int b, int a) {}

  @Test
  void recordsInAnotherOrderNeverShareAnEntryBeforeThePrimaryKeyIsKnown() {
    database.execute(
        "create table t (a int, b int, primary key (a, b)); insert into t values (1, 2), (2, 1)");
    Freshet client = fixture.client();

    assertThat(
            client
                .cache("c", Forwards.class, Codec.string())
                .loadFrom(database.dataSource())
                .get(new Forwards(1, 2)))
        .contains("{\"a\":1,\"b\":2}");
    assertThat(
            client
                .cache("c", Backwards.class, Codec.string())
                .loadFrom(database.dataSource())
                .get(new Backwards(1, 2)))
        .contains("{\"a\":2,\"b\":1}");
    assertThatThrownBy(
            () ->
                client
                    .cache("c", Integer.class, Codec.string())
                    .loadFrom(database.dataSource())
                    .get(1))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("[a, b]");
  }

  @Test
  void aReplicaIsRefused() {
    database.execute("create table t (id int primary key)");
    FreshCache<Integer, String> cache =
        fixture
            .client()
            .cache("c", Integer.class, Codec.string())
            .loadFrom(POSTGRES.replica().database(fixture.name).dataSource());

    assertThatThrownBy(() -> cache.get(1))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("replica");
  }

  @Test
  void aCacheOpenedTheWrongWayIsRefusedAtOnce() {
    Freshet client = fixture.client();

    assertThatThrownBy(() -> client.cache("cc", Integer.class, Codec.string()))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("Did you mean 'c'?");
    assertThatThrownBy(() -> client.cache("c", Integer.class, Codec.string()).loadWith(id -> ""))
        .hasMessageContaining("open it with loadFrom");
    assertThatThrownBy(
            () -> fixture.withTuning("").client().cache("c", Forwards.class, Codec.string()))
        .hasMessageContaining("has the key [id]");
  }
}
