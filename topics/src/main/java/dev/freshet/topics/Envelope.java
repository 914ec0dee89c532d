package dev.freshet.topics;

import dev.freshet.core.key.EntryName;
import dev.freshet.core.key.KeyShape;
import dev.freshet.core.mark.Listing;
import dev.freshet.core.settings.Fingerprint;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** One record of the invalidations topic. */
public record Envelope(Stamp stamp, Message message) {
  private static final int INVALIDATIONS = 1;
  private static final int FLUSH = 2;
  private static final int BEAT = 3;

  /** Returns the record's value. */
  public byte[] encode() {
    RecordWriter out = new RecordWriter().place(stamp.own()).place(stamp.resumed());
    if (message instanceof Message.Invalidations invalidations) {
      out.number(INVALIDATIONS).list(invalidations.entries(), entry -> out.text(entry.text()));
    } else if (message instanceof Message.Flush flush) {
      out.number(FLUSH).list(flush.caches(), cache -> out.text(cache.text())).text(flush.cause());
    } else if (message instanceof Message.Beat beat) {
      out.number(BEAT).number(beat.time()).number(beat.partitions());
      out.list(
          beat.listing().caches().entrySet(),
          cache -> out.text(cache.getKey().text()).text(cache.getValue().toString()));
    }
    return out.toBytes();
  }

  /** Returns the whole record: the value, and a beat's origins. */
  public ProducerRecord<byte[], byte[]> toRecord(String topic, int partition) {
    ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, partition, null, encode());
    if (message instanceof Message.Beat beat) {
      OriginsHeader.write(beat.listing().origins(), record.headers());
    }
    return record;
  }

  /** Reads a whole record; empty if its value is damaged or of a later version. */
  public static Optional<Envelope> of(ConsumerRecord<byte[], byte[]> record) {
    return decode(record.value()).map(envelope -> envelope.with(record.headers()));
  }

  private Envelope with(Headers headers) {
    if (!(message instanceof Message.Beat beat)) {
      return this;
    }
    Listing listing = beat.listing().with(OriginsHeader.read(headers));
    return new Envelope(stamp, new Message.Beat(beat.time(), beat.partitions(), listing));
  }

  /** Reads a record's value; empty if it is damaged or of a later version. */
  public static Optional<Envelope> decode(byte @Nullable [] value) {
    return RecordReader.read(
        value, in -> new Envelope(new Stamp(in.place(), in.place()), message(in)));
  }

  private static Message message(RecordReader in) {
    return switch (in.smallNumber()) {
      case INVALIDATIONS -> new Message.Invalidations(in.list(() -> new EntryName(in.text())));
      case FLUSH -> new Message.Flush(in.list(() -> new Fingerprint(in.text())), in.text());
      case BEAT ->
          new Message.Beat(
              in.number(),
              in.smallNumber(),
              new Listing(in.map(() -> new Fingerprint(in.text()), () -> shape(in))));
      default -> throw new IllegalArgumentException("unknown kind of message");
    };
  }

  private static KeyShape shape(RecordReader in) {
    return KeyShape.parse(in.text())
        .orElseThrow(() -> new IllegalArgumentException("unknown key shape"));
  }
}
