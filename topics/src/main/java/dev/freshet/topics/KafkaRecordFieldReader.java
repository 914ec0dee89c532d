package dev.freshet.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link KafkaRecordFieldWriter} wrote. Every length is checked against the remaining
 * bytes, so a damaged record cannot cause a huge allocation.
 */
final class KafkaRecordFieldReader {
  private final ByteBuffer in;

  private KafkaRecordFieldReader(ByteBuffer in) {
    this.in = in;
  }

  /**
   * Returns empty unless the value is of this version and {@code fields} consumes exactly all of
   * its bytes.
   */
  static <T> Optional<T> read(byte @Nullable [] value, Function<KafkaRecordFieldReader, T> fields) {
    if (value == null || value.length == 0 || value[0] != KafkaRecordFieldWriter.VERSION) {
      return Optional.empty();
    }
    ByteBuffer in = ByteBuffer.wrap(value).position(1);
    try {
      return Optional.of(fields.apply(new KafkaRecordFieldReader(in)))
          .filter(all -> !in.hasRemaining());
    } catch (BufferUnderflowException | IllegalArgumentException | ArithmeticException damaged) {
      return Optional.empty();
    }
  }

  long number() {
    return in.getLong();
  }

  int smallNumber() {
    return Math.toIntExact(number());
  }

  String text() {
    byte[] bytes = new byte[length()];
    in.get(bytes);
    return new String(bytes, UTF_8);
  }

  SequenceStamp.LogPosition position() {
    return new SequenceStamp.LogPosition(number(), number());
  }

  <T> List<T> list(Supplier<T> item) {
    return Stream.generate(item).limit(length()).toList();
  }

  <K, V> Map<K, V> map(Supplier<K> key, Supplier<V> value) {
    return ImmutableMap.copyOf(list(() -> Map.entry(key.get(), value.get())));
  }

  private int length() {
    int length = in.getInt();
    if (length < 0 || length > in.remaining()) {
      throw new BufferUnderflowException();
    }
    return length;
  }
}
