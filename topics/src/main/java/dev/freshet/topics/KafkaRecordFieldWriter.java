package dev.freshet.topics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.util.Collection;
import java.util.function.Consumer;

/** Writes the fields of a record, behind its version byte. */
final class KafkaRecordFieldWriter {
  static final byte VERSION = 1;

  private final ByteArrayDataOutput out = ByteStreams.newDataOutput();

  KafkaRecordFieldWriter() {
    out.writeByte(VERSION);
  }

  KafkaRecordFieldWriter number(long number) {
    out.writeLong(number);
    return this;
  }

  KafkaRecordFieldWriter text(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
    return this;
  }

  KafkaRecordFieldWriter position(SequenceStamp.LogPosition position) {
    return number(position.run()).number(position.number());
  }

  <T> KafkaRecordFieldWriter list(Collection<T> items, Consumer<T> writeItem) {
    out.writeInt(items.size());
    items.forEach(writeItem);
    return this;
  }

  byte[] toBytes() {
    return out.toByteArray();
  }
}
