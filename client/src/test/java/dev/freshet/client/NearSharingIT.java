package dev.freshet.client;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Readers of a near hit share an object only if none of them can change it. */
class NearSharingIT {
  @RegisterExtension
  final ClientFixture fixture = new ClientFixture().withTuning("near: all, max-staleness: 10m");

  private record Post(int id, List<String> tags) {}

  private record Sale(BigDecimal price, Instant at, Source source, List<String> tags) {
    Sale {
      tags = List.copyOf(tags);
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // Applications write such records.
  private record Samples(int[] values) {}

  static class Bean {
    public int count;
  }

  @Test
  void aListInARecordIsEachReadersOwn() {
    changesStayPrivate(
        Codec.json(Post.class), () -> new Post(1, List.of("a")), post -> post.tags().add("b"));
  }

  @Test
  void soIsAnArrayInARecord() {
    changesStayPrivate(
        Codec.json(Samples.class), () -> new Samples(new int[1]), each -> each.values()[0]++);
  }

  @Test
  void soIsABeanInAnUnmodifiableList() {
    changesStayPrivate(
        Codec.jsonList(Bean.class), () -> List.of(new Bean()), beans -> beans.get(0).count++);
  }

  @Test
  void soIsATree() {
    changesStayPrivate(
        Codec.json(ObjectNode.class),
        JsonNodeFactory.instance::objectNode,
        tree -> tree.put("added", 1));
  }

  @Test
  void soIsTheValueOfACodecThatKeepsTheBytesItIsGiven() {
    Codec<ByteBuffer> wrapping =
        new Codec<>() {
          @Override
          public byte[] encode(ByteBuffer value) {
            return new byte[] {value.get(0)};
          }

          @Override
          public ByteBuffer decode(byte[] bytes) {
            return ByteBuffer.wrap(bytes);
          }
        };

    changesStayPrivate(wrapping, () -> ByteBuffer.allocate(1), bytes -> bytes.put(0, (byte) 7));
  }

  @Test
  void aCodecThatCopiesIsNotAskedToDecodeAgain() {
    AtomicInteger decoded = new AtomicInteger();
    Codec<List<Byte>> copying =
        new Codec<>() {
          @Override
          public byte[] encode(List<Byte> value) {
            return new byte[] {value.get(0)};
          }

          @Override
          public List<Byte> decode(byte[] bytes) {
            decoded.incrementAndGet();
            return new ArrayList<>(List.of(bytes[0]));
          }

          @Override
          public List<Byte> copy(List<Byte> shared) {
            return new ArrayList<>(shared);
          }
        };
    FreshCache<Integer, List<Byte>> cache = fixture.open(copying).loadWith(id -> List.of((byte) 1));
    ClientFixture.awaitReadFrom(Source.REDIS, cache, 1).value().orElseThrow().clear();
    ClientFixture.awaitReadFrom(Source.NEAR, cache, 1).value().orElseThrow().clear();
    decoded.set(0);

    assertThat(cache.get(1)).contains(List.of((byte) 1));
    assertThat(decoded).hasValue(0);
  }

  @Test
  void anUnmodifiableListOfImmutableRecordsIsShared() {
    Sale sale = new Sale(BigDecimal.ONE, Instant.EPOCH, Source.NEAR, List.of("a"));
    FreshCache<Integer, List<Sale>> cache =
        fixture.open(Codec.jsonList(Sale.class)).loadWith(id -> List.of(sale));

    List<Sale> first = ClientFixture.awaitReadFrom(Source.NEAR, cache, 1).value().orElseThrow();

    assertThat(cache.get(1)).containsSame(first);
  }

  private <V> void changesStayPrivate(Codec<V> codec, Supplier<V> loaded, Consumer<V> change) {
    FreshCache<Integer, V> cache = fixture.open(codec).loadWith(id -> loaded.get());

    for (Source source : List.of(Source.LOADER, Source.REDIS, Source.NEAR, Source.NEAR)) {
      V value = ClientFixture.awaitReadFrom(source, cache, 1).value().orElseThrow();
      assertThat(value).usingRecursiveComparison().isEqualTo(loaded.get());
      change.accept(value);
    }
  }
}
