package dev.freshet.core.entry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.freshet.core.watch.StampList;
import dev.freshet.core.watch.Tag;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class CacheEntryTest {
  private static final CacheEntry.Header HEADER =
      new CacheEntry.Header(-2, 1_800_000_000_000L, 25, 1_800_003_600_000L);

  private final Random random = new Random(1);

  @Test
  void everyValueComesBackWithItsHeader() {
    for (int i = 0; i < 500; i++) {
      byte[] value = value();
      CacheEntry.Header header =
          new CacheEntry.Header(
              random.nextLong(),
              random.nextLong(1L << 47),
              random.nextInt(1 << 16),
              random.nextLong(1L << 48));

      CacheEntry entry = StoredEntryAndLease.of(of(header, value).stored()).entry();

      assertThat(entry.header()).isEqualTo(header);
      assertThat(entry.isAbsent()).isFalse();
      assertThat(entry.value()).isEqualTo(value);
    }
  }

  @Test
  void anyDamageIsAMiss() {
    for (int i = 0; i < 5_000; i++) {
      byte[] stored = of(HEADER, value()).stored();
      byte[] cut = Arrays.copyOf(stored, random.nextInt(stored.length));
      stored[random.nextInt(i % 2 == 0 ? CacheEntry.HEADER_BYTES : stored.length)] ^=
          (byte) random.nextInt(1, 256);

      assertThat(StoredEntryAndLease.of(cut).entry()).isNull();
      assertThat(StoredEntryAndLease.of(stored).entry()).isNull();
    }
  }

  @Test
  void aBlockThatLiesUnderARightChecksumCannotClaimMuchMemory() {
    byte[] stored = of(HEADER, new byte[100_000]).stored();
    ByteBuffer.wrap(stored)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(CacheEntry.HEADER_BYTES, 60 << 20);
    CRC32C checksum = new CRC32C();
    checksum.update(stored, 5, stored.length - 5);
    CacheEntry entry =
        StoredEntryAndLease.of(ByteBuffer.wrap(stored).putInt(1, (int) checksum.getValue()).array())
            .entry();

    assertThatThrownBy(entry::value).hasMessageContaining("a length that it cannot have");
  }

  @Test
  void onlyValuesAboveAKibibyteThatShrinkAreCompressed() {
    byte[] noise = new byte[4096];
    random.nextBytes(noise);

    assertThat(of(HEADER, new byte[1024]).stored()).hasSize(CacheEntry.HEADER_BYTES + 1024);
    assertThat(of(HEADER, new byte[1025]).stored()).hasSizeLessThan(100);
    assertThat(of(HEADER, noise).stored()).hasSize(CacheEntry.HEADER_BYTES + 4096);
  }

  @Test
  void aValuePastTheLimitIsRefused() {
    assertThatThrownBy(() -> of(HEADER, new byte[CacheEntry.MAX_VALUE_BYTES + 1]))
        .hasMessageContaining("the limit is 64 MiB");
  }

  @Test
  void entriesOfVersion1StillOpen() {
    CacheEntry absent = open("01634504a300fffffffffffffffe01a3185c5000001901a318933e80");
    CacheEntry plain = open("01707a5e0f01fffffffffffffffe01a3185c5000001901a318933e807b7d");
    CacheEntry compressed =
        open(
            "01b0c8ab9102fffffffffffffffe01a3185c5000001901a318933e80d00700002f61620200ffffffffffffffbd506261626162");
    CacheEntry leased =
        open(
            HexFormat.of().formatHex("L0123456789abcdef1800000003000".getBytes(UTF_8))
                + "01707a5e0f01fffffffffffffffe01a3185c5000001901a318933e807b7d");

    assertThat(List.of(absent, plain, compressed, leased))
        .extracting(CacheEntry::header)
        .containsOnly(HEADER);
    assertThat(absent.isAbsent()).isTrue();
    assertThat(plain.value()).asString(UTF_8).isEqualTo("{}");
    assertThat(leased.value()).asString(UTF_8).isEqualTo("{}");
    assertThat(compressed.value()).asString(UTF_8).isEqualTo("ab".repeat(1000));
  }

  @Test
  void anEntryKeepsItsStamps_andDamageToThemIsAMiss() {
    for (int i = 0; i < 500; i++) {
      Map<Tag, Long> tokens = new LinkedHashMap<>();
      random
          .longs(1 + random.nextInt(20))
          .forEach(id -> tokens.put(new Tag(id), random.nextLong()));
      StampList stamps =
          StampList.of(null, random.longs(random.nextInt(5)).boxed().collect(toSet()), tokens);
      byte[] value = value();
      byte[] stored = CacheEntry.of(HEADER, stamps, value, 1024).withHeader(HEADER).stored();

      CacheEntry entry = StoredEntryAndLease.of(stored).entry();

      assertThat(entry.value()).isEqualTo(value);
      assertThat(entry.stamps().encode()).isEqualTo(stamps.encode());
      stored[random.nextInt(40 + stamps.encode().length)] ^= (byte) random.nextInt(1, 256);
      assertThat(StoredEntryAndLease.of(stored).entry()).isNull();
    }
  }

  @Test
  void entriesOfVersion3StillOpen() {
    CacheEntry entry =
        open(
            "03e43c57fc01fffffffffffffffe01a3185c5000001901a318933e8000000000000000000000002a0000000000000001000000000000000200010000000000000003000000000000000500000000000000067b7d");

    assertThat(entry.header()).isEqualTo(HEADER);
    assertThat(entry.value()).asString(UTF_8).isEqualTo("{}");
    assertThat(entry.stamps().catalogDigest()).isEqualTo(1);
    assertThat(entry.stamps().size()).isOne();
    assertThat(entry.stamps().tag(0)).isEqualTo(new Tag(5));
    assertThat(entry.stamps().token(0)).isEqualTo(6);
  }

  private static CacheEntry of(CacheEntry.Header header, byte[] value) {
    return CacheEntry.of(header, value, 1024);
  }

  private static CacheEntry open(String hex) {
    return StoredEntryAndLease.of(HexFormat.of().parseHex(hex)).entry();
  }

  private byte[] value() {
    byte[] value = new byte[random.nextInt(1 << random.nextInt(13))];
    int variety = 1 << random.nextInt(9);
    for (int i = 0; i < value.length; i++) {
      value[i] = (byte) random.nextInt(variety);
    }
    return value;
  }
}
