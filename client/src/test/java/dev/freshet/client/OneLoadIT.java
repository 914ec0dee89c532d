package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.freshet.core.entry.Lease;
import dev.freshet.sandbox.ChildProcess;
import dev.freshet.sandbox.RedisProxy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** While Redis is up, readers that miss one key together cause one load across all processes. */
class OneLoadIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();

  private final HeldLoader loader = new HeldLoader();

  @Test
  void fourClientsOfFiftyThreadsCauseOneLoad() throws Exception {
    fixture.withTuning("max-staleness: 10m, load-timeout: 1m");
    List<Future<Optional<String>>> reads = new ArrayList<>();
    for (int client = 0; client < 4; client++) {
      FreshCache<Integer, String> cache = fixture.cache(loader);
      reads.addAll(fixture.startReads(50, () -> cache.get(1)));
    }

    loader.release();

    for (Future<Optional<String>> read : reads) {
      assertThat(read.get()).contains("load 1");
    }
    assertThat(loader.calls).hasValue(1);
  }

  @Test
  void aSlowHolderKeepsItsLeasePastTheFirstTerm() throws Exception {
    fixture.withTuning("max-staleness: 10m, load-timeout: 1m");
    FreshCache<Integer, String> holder = fixture.cache(loader);
    FreshCache<Integer, String> waiter = fixture.cache(loader);
    fixture.startReads(1, () -> holder.get(1));
    loader.awaitCalls(1);
    long firstDeadline = deadline();
    Future<Optional<String>> waiting = fixture.startReads(1, () -> waiter.get(1)).get(0);

    await().until(() -> deadline() > firstDeadline + Lease.TERM.toMillis());
    loader.release();

    assertThat(waiting.get()).contains("load 1");
  }

  @Test
  void whenTheHolderIsKilledAnotherTakesOver() throws Exception {
    fixture.withTuning("max-staleness: 10m, load-timeout: 1m");
    ChildProcess holder =
        ClientFixture.SANDBOX.java(
            "holder", List.of(), Holder.class.getName(), fixture.settingsFile().toString());
    holder.awaitUntil(() -> holder.output().contains("loading"));
    FreshCache<Integer, String> cache = fixture.cache(loader);
    loader.release();
    List<Future<Optional<String>>> reads = fixture.startReads(20, () -> cache.get(1));
    assertThat(loader.calls).hasValue(0);

    holder.kill();

    for (Future<Optional<String>> read : reads) {
      assertThat(read.get()).contains("load 1");
    }
  }

  @Test
  void aWaiterGetsTheResultOfARefusedFillWhileOthersKeepTakingTheLease() throws Exception {
    fixture.withTuning("max-staleness: 10m, load-timeout: 1m");
    FreshCache<Integer, String> holder = fixture.cache(loader);
    HeldLoader quicker = new HeldLoader();
    FreshCache<Integer, String> rival = fixture.cache(quicker);
    Future<Optional<String>> held = fixture.startReads(1, () -> holder.get(1)).get(0);
    loader.awaitCalls(1);

    try (RedisProxy proxy = new RedisProxy(ClientFixture.REDIS)) {
      // The waiter has just been refused the lease, and does not get to ask before the rival.
      proxy.onceAfter(
          "EVALSHA",
          () -> {
            rival.invalidate(1);
            fixture.startReads(1, () -> rival.get(1));
            quicker.awaitCalls(1);
            loader.release();
            await().until(held::isDone);
          });
      FreshCache<Integer, String> waiter =
          fixture
              .withTuning(proxy.uri(), "max-staleness: 10m, load-timeout: 1m")
              .cache(id -> "its own");

      assertThat(waiter.get(1)).contains("load 1");
    }
    quicker.release();
  }

  @Test
  void aFailureIsNotCachedAndFreesTheLeaseAtOnce() {
    IOException failure = new IOException("down");
    FreshCache<Integer, String> failing =
        fixture
            .withTuning("")
            .cache(
                id -> {
                  throw failure;
                });

    assertThatThrownBy(() -> failing.get(1))
        .isInstanceOf(LoadFailedException.class)
        .cause()
        .isSameAs(failure);

    assertThat(ClientFixture.REDIS.call("EXISTS", fixture.redisKey(1))).isEqualTo("0");
  }

  private long deadline() {
    return Long.parseLong(ClientFixture.REDIS.call("GETRANGE", fixture.redisKey(1), "17", "29"));
  }

  static final class Holder {
    public static void main(String[] arguments) {
      Freshet.connect(Path.of(arguments[0]))
          .cache("c", Integer.class, Codec.json(String.class))
          .loadWith(
              id -> {
                System.out.println("loading");
                return new HeldLoader().load(id);
              })
          .get(1);
    }
  }
}
