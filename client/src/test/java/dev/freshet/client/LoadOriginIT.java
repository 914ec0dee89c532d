package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.sql.CapturedOrigin;
import dev.freshet.core.sql.OriginQuery;
import dev.freshet.core.sql.SqlDialect;
import dev.freshet.sandbox.Database;
import dev.freshet.sandbox.PostgresServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Rule 9, with marks that the test writes. */
class LoadOriginIT {
  private static final PostgresServer POSTGRES = ClientFixture.SANDBOX.postgres();

  @RegisterExtension
  final ClientFixture fixture =
      new ClientFixture()
          .declare(
              ClientFixture.REDIS.uri(),
              "{table: t, max-staleness: 10m, load-timeout: 1h, hot-above: off}");

  private final Database right = database("right");
  private final Database wrong = database("wrong");
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final CompletableFuture<Boolean> released = new CompletableFuture<>();
  private CapturedOrigin captured;

  @BeforeEach
  void askForTheOrigin() throws SQLException {
    try (Connection connection = right.connect()) {
      captured =
          CapturedOrigin.of(
              OriginQuery.ofServer(SqlDialect.POSTGRESQL).ask(connection), label -> true);
    }
  }

  @Test
  void readersWhoJoinedAForeignLoadDoTheirOwn() throws Exception {
    mark(captured);
    AtomicInteger connections = new AtomicInteger();
    CompletableFuture<Boolean> loading = new CompletableFuture<>();
    FreshCache<Integer, String> cache =
        open(
            () -> {
              if (connections.incrementAndGet() > 1) {
                return right.connect();
              }
              loading.complete(true);
              released.get();
              return wrong.connect();
            });
    Future<Optional<String>> first = fixture.startReads(1, () -> cache.get(1)).get(0);
    loading.get();
    List<CompletableFuture<Optional<String>>> joiners =
        List.of(cache.getAsync(1), cache.getAsync(1));
    // Its reply comes behind theirs on the one connection, so both have joined by then.
    cache.invalidate(2);

    released.complete(true);

    assertThat(first.get().orElseThrow()).contains("wrong");
    assertThat(joiners).allSatisfy(read -> assertThat(read.join().orElseThrow()).contains("right"));
    assertThat(connections).hasValue(3);
  }

  @Test
  void foreignRowsAreCountedAndLoggedAndLeaveNothingInRedis() {
    mark(captured);
    FreshCache<Integer, String> cache = open(wrong::connect);

    String log = ClientFixture.logOf(() -> List.of(1, 1).forEach(cache::get));

    assertThat(log).containsOnlyOnce("another database than the one in database.url");
    assertThat(meters.get("freshet.loads.foreign").functionCounter().count()).isEqualTo(2);
    assertThat(ClientFixture.REDIS.call("KEYS", fixture.redisKey(1) + "*")).isEmpty();
  }

  @Test
  void underAServerThatPublishesNoOriginAnEntryIsSharedForTheBoundOnly() {
    fixture.writeMark(fixture.time.now());
    FreshCache<Integer, String> cache = open(right::connect);
    cache.get(1);
    assertThat(open(right::connect).read(1).source()).isEqualTo(Source.REDIS);

    fixture.time.advance(Duration.ofMinutes(10));
    fixture.writeMark(fixture.time.now());

    assertThat(cache.read(1).source()).isEqualTo(Source.LOADER);
    assertThat(
            meters
                .get("freshet.loads.unvouched")
                .tag("reason", "unknown_origin")
                .functionCounter()
                .count())
        .isEqualTo(2);
  }

  @Test
  void anotherServerIsProvedWrongOnlyByALaterBeatThatIsWithinTheBound() {
    CapturedOrigin other = captured.withServer("another run");
    mark(other);
    FreshCache<Integer, String> cache = open(right::connect);
    cache.get(1);
    assertThat(cache.read(1).source()).isEqualTo(Source.REDIS);

    fixture.time.advance(Duration.ofSeconds(1));
    mark(other);
    cache.get(2);
    assertThat(cache.read(1).source()).isEqualTo(Source.LOADER);

    fixture.time.advance(Duration.ofMinutes(10));
    cache.get(1);
    cache.get(1);
    assertThat(cache.read(1).source()).isEqualTo(Source.REDIS);
  }

  @Test
  void aReaderOfOtherRowsGetsNoHitEvenBeforeItsFirstLoad() {
    mark(captured);
    open(right::connect).get(1);
    right.execute(
        "create role %s; grant select on t to %1$s; alter table t enable row level security"
            .formatted(fixture.name));

    assertThat(open(wrong::connect).get(1).orElseThrow()).contains("wrong");
    FreshCache<Integer, String> blind =
        open(
            () -> {
              Connection connection = right.connect();
              connection.createStatement().execute("set role " + fixture.name);
              return connection;
            });
    assertThat(blind.get(1)).isEmpty();
  }

  @Test
  void aReaderOfAnotherServerGetsNoHitEvenBeforeThatIsProved() {
    mark(captured);
    open(right::connect).get(1);
    mark(captured.withServer("another run"));

    assertThat(open(right::connect).read(1).source()).isEqualTo(Source.LOADER);
  }

  @Test
  void hitsNeedOneConnectionInAll() {
    mark(captured);
    open(right::connect).get(1);
    AtomicInteger connections = new AtomicInteger();
    FreshCache<Integer, String> cache =
        open(
            () -> {
              connections.incrementAndGet();
              return right.connect();
            });

    for (int i = 0; i < 3; i++) {
      assertThat(cache.read(1).source()).isEqualTo(Source.REDIS);
      fixture.time.advance(Duration.ofSeconds(5));
    }
    assertThat(connections).hasValue(1);
  }

  @Test
  void aReaderWhoseDatabaseIsDownGetsHitsUntilItAnswers() {
    mark(captured);
    open(right::connect).get(1);
    FreshCache<Integer, String> cache =
        open(
            () -> {
              if (!released.isDone()) {
                throw new SQLException("down");
              }
              return wrong.connect();
            });
    assertThat(cache.read(1).source()).isEqualTo(Source.REDIS);

    released.complete(true);
    fixture.time.advance(Duration.ofSeconds(2));

    assertThat(ClientFixture.awaitReadFrom(Source.LOADER, cache, 1).value().orElseThrow())
        .contains("wrong");
  }

  @Test
  void nothingIsServedOnceTheMarkSaysThatNoTwoSessionsMayShare() {
    mark(captured);
    FreshCache<Integer, String> cache = open(right::connect);
    cache.get(1);

    mark(CapturedOrigin.PER_SESSION);

    assertThat(cache.read(1).source()).isEqualTo(Source.LOADER);
  }

  @Test
  void aServerThatPublishesNoOriginIsAProblem() {
    fixture.writeMark(fixture.time.now());
    Freshet client = fixture.client();
    client.cache("c", Integer.class, Codec.string()).loadFrom(right.dataSource()).get(1);
    assertThat(client.problems()).singleElement().asString().contains("publishes no origin");

    mark(captured);

    assertThat(client.problems()).isEmpty();
  }

  private void mark(CapturedOrigin origin) {
    fixture.writeMark(origin);
  }

  private FreshCache<Integer, String> open(Callable<Connection> connect) {
    Freshet client = fixture.client();
    new FreshetMetrics(client).bindTo(meters);
    return client
        .cache("c", Integer.class, Codec.string())
        .loadFrom(
            (DataSource)
                Proxy.newProxyInstance(
                    DataSource.class.getClassLoader(),
                    new Class<?>[] {DataSource.class},
                    (self, method, arguments) -> connect.call()));
  }

  private Database database(String word) {
    Database database = POSTGRES.createDatabase(fixture.name + word);
    database.execute(
        "create table t (id int primary key, name text); insert into t values (1, '" + word + "')");
    return database;
  }
}
