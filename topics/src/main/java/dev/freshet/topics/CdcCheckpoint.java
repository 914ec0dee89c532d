package dev.freshet.topics;

import com.google.common.primitives.Longs;
import dev.freshet.core.settings.Fingerprint;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the cdc-consumer needs to resume without a flush (rule 8). The cdc-consumer
 * writes a checkpoint to Kafka with each beat. Kafka has acknowledged everything that the database
 * logged before that beat.
 *
 * @param beat the beat's text in the database's log
 * @param server the server's identity, which changes when the database may have lost or replaced
 *     commits
 * @param positions the position of the last record in each partition, in partition order
 * @param catalogs for each cache that the beat listed, a digest of its tables' definitions
 */
public record CdcCheckpoint(
    String beat,
    String server,
    List<SequenceStamp.LogPosition> positions,
    Map<Fingerprint, String> catalogs) {
  /** Returns the time of the beat, which is the last word of the beat's text. */
  public Optional<Instant> time() {
    return Optional.ofNullable(Longs.tryParse(beat.substring(beat.lastIndexOf(' ') + 1)))
        .map(Instant::ofEpochMilli);
  }

  /** Returns the record's value. */
  public byte[] encode() {
    KafkaRecordFieldWriter out = new KafkaRecordFieldWriter().text(beat).text(server);
    out.list(positions, out::position);
    out.list(catalogs.entrySet(), cache -> out.text(cache.getKey().text()).text(cache.getValue()));
    return out.toBytes();
  }

  /** Reads a record's value; empty if it is damaged or of a later version. */
  public static Optional<CdcCheckpoint> decode(byte @Nullable [] value) {
    return KafkaRecordFieldReader.read(
        value,
        in ->
            new CdcCheckpoint(
                in.text(),
                in.text(),
                in.list(in::position),
                in.map(() -> new Fingerprint(in.text()), in::text)));
  }
}
