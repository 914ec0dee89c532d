package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.core.TimeSource;
import dev.freshet.core.settings.DeploymentSettings;
import dev.freshet.core.settings.SettingsFile;
import dev.freshet.sandbox.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The bound holds while one clock is wrong by far more than clock-skew. Redis's clock is the
 * machine's, and each client measures it once, before the test lets any time pass.
 */
class WrongClockIT {
  private static final long MINUTE = Duration.ofMinutes(1).toMillis();
  private static final long HOUR = 60 * MINUTE;
  private static final String TUNING = "max-staleness: 10m, clock-skew: 10s, ttl: 1d, near: ";

  @RegisterExtension final ClientFixture fixture = new ClientFixture().withTuning(TUNING + "off");

  /** The true time. */
  private final ClientFixture.SteppedTime time = fixture.time;

  private final HeldLoader loader = HeldLoader.released();
  private final List<Freshet> clients = new ArrayList<>();

  /** One machine, whose wall clock can be set while its ticks go on. */
  private final class Machine implements TimeSource {
    volatile long ahead;
    final Freshet client;
    final FreshCache<Integer, String> cache;

    Machine(long ahead) {
      this.ahead = ahead;
      client =
          new Freshet(DeploymentSettings.read(SettingsFile.open(fixture.settingsFile())), this);
      clients.add(client);
      cache = client.cache("c", Integer.class, Codec.string()).loadWith(loader);
    }

    @Override
    public long now() {
      return time.now() + ahead;
    }

    @Override
    public long tick() {
      return time.tick();
    }

    @Override
    public CompletableFuture<Boolean> afterSyncInterval(Duration delay) {
      return new CompletableFuture<>();
    }
  }

  @AfterEach
  void closeTheClients() {
    clients.forEach(Freshet::close);
  }

  @Test
  void aReaderThatIsBehindDoesNotTakeAnOldMarkForANewOne() {
    fixture.writeMark(time.now() - HOUR);
    new Machine(-HOUR).cache.get(1);
    Machine reader = new Machine(-HOUR);

    assertThat(reader.cache.get(1)).contains("load 2");
    assertThat(reader.client.problems()).singleElement().asString().contains("is behind Redis's");
  }

  @Test
  void aReaderThatIsBehindStillGetsHitsWhileThePipelineKeepsUp() {
    fixture.writeMark(time.now());
    new Machine(0).cache.get(1);

    assertThat(new Machine(-HOUR).cache.get(1)).contains("load 1");
  }

  @ParameterizedTest
  @EnumSource(names = {"NEAR", "REDIS"})
  void aStepBackMakesNoValueYounger(Source source) {
    fixture.withTuning(TUNING + (source == Source.NEAR ? "all" : "off")).writeMark(time.now());
    Machine reader = new Machine(0);
    ClientFixture.awaitReadFrom(source, reader.cache, 1);

    time.advance(Duration.ofMinutes(15));
    reader.ahead = -14 * MINUTE;

    assertThat(reader.cache.get(1)).contains("load 2");
  }

  @Test
  void aLoaderThatIsAheadStoresTheTrueTime() {
    Machine reader = new Machine(0);
    reader.cache.get(2);
    Machine ahead = new Machine(HOUR);
    ahead.cache.get(1);
    assertThat(ahead.client.problems()).singleElement().asString().contains("clock is ahead of");

    time.advance(Duration.ofHours(1));

    assertThat(reader.cache.get(1)).contains("load 3");
  }

  @Test
  void aMarkFromTheFutureIsNotTrustedOnceItHasAged() {
    fixture.writeMark(time.now() + HOUR);
    Machine reader = new Machine(0);
    reader.cache.get(1);

    time.advance(Duration.ofHours(1));

    assertThat(reader.cache.get(1)).contains("load 2");
    assertThat(reader.client.problems()).singleElement().asString().contains("clock is ahead");
  }

  @Test
  void marksAreTrustedAgainOnceThePipelinesClockIsMended() {
    fixture.writeMark(time.now() + HOUR);
    Machine reader = new Machine(0);
    reader.cache.get(1);

    time.advance(Duration.ofMinutes(20));
    fixture.writeMark(time.now());

    assertThat(reader.cache.get(1)).contains("load 1");
  }

  @Test
  void aNewReaderLearnsFromTheMarkThatALaggingPipelineIsAhead() {
    fixture.writeMark(time.now());
    ClientFixture.REDIS.call("HSET", fixture.name + "::mark", "clock", "" + HOUR);
    new Machine(0).cache.get(1);

    assertThat(new Machine(0).cache.get(1)).contains("load 2");
  }

  /** Every other clock is an hour from Redis's. */
  @Test
  void aWrongClockInRedisAloneCostsNoHit() {
    for (long ahead : List.of(-HOUR, HOUR)) {
      int key = (int) ahead;
      fixture.writeMark(time.now() + ahead);
      ClientFixture.REDIS.call("HSET", fixture.name + "::mark", "clock", "" + ahead);
      Machine reader = new Machine(ahead);
      reader.cache.get(key);

      assertThat(reader.cache.read(key).source()).isEqualTo(Source.REDIS);
      assertThat(reader.client.problems()).isEmpty();
    }
  }

  @Test
  void withoutTheRightToTimeThereAreHits_andAStepBackIsStillNoticed() {
    RedisServer redis = ClientFixture.SANDBOX.redis();
    fixture.withTuning(redis.uri(), TUNING + "off").writeMark(redis, time.now());
    new Machine(0).cache.get(1);
    redis.call("ACL", "SETUSER", "default", "-time");
    Machine reader = new Machine(0);
    assertThat(reader.cache.get(1)).contains("load 1");
    assertThat(reader.client.problems()).isEmpty();

    time.advance(Duration.ofMinutes(15));
    reader.ahead = -14 * MINUTE;

    assertThat(reader.cache.get(1)).contains("load 2");
  }
}
