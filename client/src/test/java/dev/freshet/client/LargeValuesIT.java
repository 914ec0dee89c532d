package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.sandbox.RedisServer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Values that take more than one key. */
class LargeValuesIT {
  @RegisterExtension final ClientFixture fixture = new ClientFixture();
  private final Random random = new Random(1);

  @Test
  void chunksAreSpreadOverTheShardsAndALostOneIsAMiss() {
    List<RedisServer> cluster = ClientFixture.SANDBOX.redisCluster(3);
    byte[] value = noise(10 << 20);
    FreshCache<Integer, byte[]> cache =
        fixture
            .withTuning(cluster.get(0).uri(), "max-staleness: 10m")
            .open(Codec.bytes())
            .loadWith(id -> value);
    cache.get(1);

    assertServes(cache, Source.REDIS, value);
    assertThat(cluster).allMatch(node -> node.call("KEYS", "*chunk*").contains("chunk"));
    cluster.get(0).call("-c", "UNLINK", fixture.redisKey(1) + "%%chunk7");
    assertServes(cache, Source.LOADER, value);
    assertServes(cache, Source.REDIS, value);
    cluster.forEach(node -> node.process().kill());
  }

  @Test
  void chunksOfTwoFillsAreNotReadAsOneValue() {
    byte[] first = noise(1 << 20);
    byte[] second = noise(1 << 20);
    fixture.withTuning("max-staleness: 10m").open(Codec.bytes()).loadWith(id -> first).get(1);
    FreshCache<Integer, byte[]> writer = fixture.open(Codec.bytes()).loadWith(id -> second);
    ClientFixture.REDIS.call("COPY", fixture.redisKey(1) + "%%chunk0", fixture.name + ":early");
    writer.invalidate(1);
    writer.get(1);

    // As a slow writer of the first value would leave it.
    ClientFixture.REDIS.call("RENAME", fixture.name + ":early", fixture.redisKey(1) + "%%chunk0");

    assertServes(writer, Source.LOADER, second);
  }

  @Test
  void theLargestValueIsCachedAndALargerOneIsRefused() {
    FreshCache<Integer, byte[]> cache =
        fixture
            .withTuning("max-staleness: 10m, load-timeout: 1m")
            .open(Codec.bytes())
            .loadWith(byte[]::new);
    cache.get(64 << 20);

    assertThat(cache.read(64 << 20).source()).isEqualTo(Source.REDIS);
    assertThatThrownBy(() -> cache.get((64 << 20) + 1))
        .isInstanceOf(LoadFailedException.class)
        .hasMessageContaining("the limit of 64 MiB");
  }

  private static void assertServes(FreshCache<Integer, byte[]> cache, Source source, byte[] value) {
    Read<byte[]> read = cache.read(1);
    assertThat(read.source()).isEqualTo(source);
    assertThat(Arrays.mismatch(read.value().orElseThrow(), value))
        .as("the first difference")
        .isNegative();
  }

  private byte[] noise(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }
}
