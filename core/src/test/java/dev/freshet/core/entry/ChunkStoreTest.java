package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ChunkStoreTest {
  private static final CacheEntry.Header HEADER =
      new CacheEntry.Header(-2, 1_800_000_000_000L, 25, 1_800_003_600_000L);
  private static final byte[] KEY = "k".getBytes(UTF_8);

  private final Random random = new Random(1);
  private final Map<String, byte[]> kept = new TreeMap<>();
  private final ChunkStore chunks =
      new ChunkStore(
          new ChunkStore.Keyspace() {
            @Override
            public CompletableFuture<byte[]> get(byte[] key) {
              return completedFuture(kept.get(new String(key, UTF_8)));
            }

            @Override
            public CompletableFuture<?> set(byte[] key, byte[] value, Duration ttl) {
              return completedFuture(kept.put(new String(key, UTF_8), value));
            }
          },
          Runnable::run);

  @Test
  void aValueOfAnyLengthAroundAChunkBoundaryComesBack() {
    for (int count = 1; count <= 6; count++) {
      for (int offset = -1; offset <= 1; offset++) {
        byte[] value = noise(count * ChunkStore.CHUNK_BYTES - CacheEntry.HEADER_BYTES + offset);
        store(value);

        assertThat(Arrays.equals(read().orElseThrow().value(), value)).isTrue();
        assertThat(kept.values()).allMatch(piece -> piece.length <= ChunkStore.CHUNK_BYTES);
      }
    }
  }

  @Test
  void anyDamageToAManifestOrAChunkIsAMissThatTakesLittleMoreMemoryThanIsStored() {
    int length = 2 * ChunkStore.CHUNK_BYTES + 1_000;
    Map<String, byte[]> otherFill = store(noise(length));
    Map<String, byte[]> whole = store(noise(length));
    List<String> names = List.copyOf(whole.keySet());

    for (int i = 0; i < 600; i++) {
      kept.putAll(whole);
      int victim = random.nextInt(names.size());
      byte[] bytes = whole.get(names.get(victim));
      kept.put(
          names.get(victim),
          switch (i % 6) {
            case 0 -> null;
            case 1 -> Arrays.copyOf(bytes, random.nextInt(bytes.length));
            case 2 -> Arrays.copyOf(bytes, bytes.length + 1 + random.nextInt(100));
            case 3 -> otherFill.get(names.get(victim));
            case 4 -> whole.get(names.get((victim + 1) % names.size()));
            default -> withAByteChanged(bytes);
          });

      assertMissWithin(2L * length);
    }
  }

  @Test
  void aManifestThatLiesUnderARightChecksumIsAMissThatTakesLittleMemory() {
    store(noise(ChunkStore.CHUNK_BYTES));

    for (int i = 0; i < 2_000; i++) {
      int claimed = random.nextInt() >> random.nextInt(16);
      byte[] payload = ByteBuffer.wrap(noise(16)).putInt(claimed).array();
      kept.put(
          "k",
          CacheEntry.of(HEADER, null, 0)
              .manifest(Arrays.copyOf(payload, i % 2 == 0 ? 12 : i % 16))
              .stored());

      assertMissWithin(2L * ChunkStore.CHUNK_BYTES);
    }
  }

  @Test
  void chunksOfVersion1StillOpen() {
    byte[] header =
        HexFormat.of().parseHex("010f07e73a01fffffffffffffffe01a3185c5000001901a318933e80");
    kept.put(
        "k",
        HexFormat.of()
            .parseHex(
                "01efd77ff903fffffffffffffffe01a3185c5000001901a318933e800008001cb16c521d8ddc9395"));
    kept.put("k%%chunk0", Arrays.copyOf(header, 524_288));
    kept.put("k%%chunk1", new byte[28]);

    assertThat(read().orElseThrow().header()).isEqualTo(HEADER);
    assertThat(read().orElseThrow().value()).isEqualTo(new byte[524_288]);
  }

  private void assertMissWithin(long bytes) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    Optional<CacheEntry> read = read();
    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(bytes);
    assertThat(read).isEmpty();
  }

  private Map<String, byte[]> store(byte[] value) {
    CacheEntry entry = CacheEntry.of(HEADER, value, Long.MAX_VALUE);
    kept.put("k", chunks.split(KEY, entry, Duration.ofHours(1)).join().stored());
    return new TreeMap<>(kept);
  }

  private Optional<CacheEntry> read() {
    return Optional.ofNullable(StoredEntryAndLease.of(kept.get("k")).entry())
        .flatMap(entry -> chunks.join(KEY, entry).join());
  }

  private byte[] withAByteChanged(byte[] bytes) {
    byte[] changed = bytes.clone();
    changed[random.nextInt(bytes.length)] ^= (byte) random.nextInt(1, 256);
    return changed;
  }

  private byte[] noise(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }
}
