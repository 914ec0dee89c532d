package dev.freshet.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.client.FreshCache;
import dev.freshet.client.FreshetMetrics;
import dev.freshet.sandbox.TrafficGenerator;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An application and a server that disagree on a cache, until the one behind is deployed too. */
class RollingDeployIT {
  private static final String CACHE = "item: {table: item, max-staleness: 1s, version: %d}";
  private static final Duration BOUND = Duration.ofSeconds(1);

  @RegisterExtension final DeploymentFixture deployment = new DeploymentFixture();

  private final History history = new History();
  private final AtomicInteger version = new AtomicInteger();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyReadKeepsTheBoundAndTheDisagreementIsReported(boolean serverFirst) {
    deployment.create(BusyRow.TABLE, CACHE.formatted(1)).start();
    history.begin(1, new History.State(0, 0)).committed();
    Application before = new Application(deployment);
    deployment.declare(CACHE.formatted(2));
    Application after = new Application(deployment);

    try (TrafficGenerator writes = new TrafficGenerator(20, List.of(deployment), own -> write());
        TrafficGenerator oldReads = new TrafficGenerator(100, List.of(before), this::read)) {
      oldReads.awaitMore(20);
      if (serverFirst) {
        restartServer();
        before.awaitReport();
        writes.awaitMore(30);
      }
      try (TrafficGenerator newReads = new TrafficGenerator(100, List.of(after), this::read)) {
        if (!serverFirst) {
          after.awaitReport();
          assertThat(before.unlisted()).isZero();
          writes.awaitMore(30);
          restartServer();
        }
        newReads.awaitMore(20);
        await().until(() -> after.unlisted() == 0);
        before.awaitReport();
      }
    }
    deployment.awaitCaughtUp();
    assertThat(Reads.awaitRedisHit(after.items, 1).orElseThrow().get("version").asInt())
        .isEqualTo(version.get());
  }

  private void restartServer() {
    deployment.stop();
    deployment.start();
  }

  private void write() {
    History.Write write = history.begin(1, new History.State(0, version.incrementAndGet()));
    deployment.sql("update item set version = " + version);
    write.committed();
  }

  private void read(Application application) {
    Instant began = Instant.now();
    int seen = application.items.get(1).orElseThrow().get("version").asInt();
    assertThat(history.trackReflects(1, new History.State(0, seen), began.minus(BOUND)))
        .as("bounded staleness")
        .isTrue();
  }

  /** Runs with the settings that the site has when it is made. */
  private static final class Application {
    final FreshCache<Integer, JsonNode> items;
    final Path file;
    final MeterRegistry meters = new SimpleMeterRegistry();

    Application(DeploymentFixture deployment) {
      items = deployment.cache("item", Integer.class);
      file = deployment.settingsFile();
      new FreshetMetrics(deployment.client()).bindTo(meters);
    }

    double unlisted() {
      return meters.get("freshet.unlisted").gauge().value();
    }

    void awaitReport() {
      await().until(() -> unlisted() == 1);
      assertThat(DeploymentFixture.execute("-c", file.toString(), "status").out())
          .contains("the pipeline defines item differently");
    }
  }
}
